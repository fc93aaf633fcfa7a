package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/internal/access"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/store"
)

// fileService implements FileService.
type fileService struct {
	jackpotv1.UnimplementedFileServiceServer
	*coordinator
	secrets *access.Secrets
}

type uploadStream = grpc.ClientStreamingServer[jackpotv1.UploadFileRequest, jackpotv1.UploadFileResponse]

func (s *fileService) UploadFile(stream uploadStream) error {
	first, err := stream.Recv()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	ctx, expected := stream.Context(), first.GetSha256()
	isWorker := s.secrets.RoleOf(ctx) == access.Worker
	blob := store.Blob{Hash: expected}
	known := false
	_ = s.change(func() error {
		if file := s.files.byHash[expected]; file != nil {
			blob.Size, known = file.size, true
			s.files.addUpload(expected, file.size, s.now)
		}
		return nil
	})
	if !known {
		content := &upload{stream: stream, unread: first.GetData(), limit: spec.MaxFileBytes, size: int64(len(first.GetData()))}
		if isWorker {
			content.limit = spec.MaxSolutionBytes
		}
		if blob, err = s.receive(content, expected, isWorker); err != nil {
			return err
		}
	}
	if err := s.stored(ctx); err != nil {
		return err
	}
	return stream.SendAndClose(&jackpotv1.UploadFileResponse{Sha256: blob.Hash, Size: blob.Size})
}

// receive puts an upload into the open round. A small one needs no commit of its own, so
// thousands of inputs share a few.
func (s *fileService) receive(content io.Reader, expected string, isWorker bool) (store.Blob, error) {
	const smallBytes = 64 << 10
	head, err := io.ReadAll(io.LimitReader(content, smallBytes))
	blob, small := store.Blob{Hash: store.Hash(head), Size: int64(len(head))}, len(head) < smallBytes
	if err == nil && !small {
		blob, err = s.store.WriteBlob(io.MultiReader(bytes.NewReader(head), content))
	}
	if _, ofStream := status.FromError(err); err != nil && ofStream {
		return blob, err
	}
	return blob, s.change(func() error {
		switch {
		case err != nil:
			return s.refuseUpload(err, isWorker)
		case expected != "" && expected != blob.Hash:
			s.round.batch.DropBlob(blob)
			return invalid("the upload's SHA-256 is %s, not %s: did the file change?", blob.Hash, expected)
		case small && s.failure != nil:
			return statusOf(s.failure)
		case small:
			s.putFile(blob.Hash, head)
		default:
			s.round.batch.NameBlob(blob)
			s.refusal = nil
		}
		s.files.addUpload(blob.Hash, blob.Size, s.now)
		return nil
	})
}

// refuseUpload notes a failure of the store. Small commits may still fit on a disk that has no
// room for a file, and then nothing else would tell why a study waits.
func (s *fileService) refuseUpload(cause error, isWorker bool) error {
	s.log.Error("cannot store an uploaded file", "error", cause)
	cause = fmt.Errorf("%w: %w", errUnwritable, cause)
	if isWorker {
		s.refusal, s.refusedAt = cause, s.now
	}
	if store.Permanent(cause) {
		return statusOf(cause)
	}
	return status.Error(codes.ResourceExhausted, cause.Error())
}

// upload reads a stream's data.
type upload struct {
	stream      uploadStream
	unread      []byte
	size, limit int64
}

func (u *upload) Read(into []byte) (int, error) {
	for len(u.unread) == 0 {
		part, err := u.stream.Recv()
		if err != nil {
			return 0, err
		}
		u.unread = part.GetData()
		if u.size += int64(len(u.unread)); u.size > u.limit {
			return 0, invalid("the file is larger than the limit of %s", humanize.IBytes(uint64(u.limit)))
		}
	}
	length := copy(into, u.unread)
	u.unread = u.unread[length:]
	return length, nil
}

func (s *fileService) DownloadFile(request *jackpotv1.DownloadFileRequest, stream grpc.ServerStreamingServer[jackpotv1.DownloadFileResponse]) error {
	hash, isWorker := request.GetSha256(), s.secrets.RoleOf(stream.Context()) == access.Worker
	if err := spec.CheckHash(hash); err != nil {
		return invalid("sha256: %v", err)
	}
	choose := func() (string, error) {
		if isWorker && !s.fleet.LeaseUsesFile(hash) {
			return "", status.Error(codes.PermissionDenied, "the worker token reads only the inputs and incumbents of open leases")
		}
		return hash, nil
	}
	return s.readFile(choose, func(chunk []byte) error { return stream.Send(&jackpotv1.DownloadFileResponse{Data: chunk}) })
}
