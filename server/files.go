package server

import (
	"errors"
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
	var known *jackpotv1.UploadFileResponse
	err = s.transact(ctx, func() error {
		if file := s.files.byHash[expected]; file != nil {
			known = &jackpotv1.UploadFileResponse{Sha256: expected, Size: file.size}
			s.files.addUpload(expected, file.size, s.now)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if known != nil {
		return stream.SendAndClose(known)
	}

	content := &upload{stream: stream, unread: first.GetData(), limit: spec.MaxFileBytes, size: int64(len(first.GetData()))}
	if s.secrets.RoleOf(ctx) == access.Worker {
		content.limit = spec.MaxSolutionBytes
	}
	blob, err := s.store.WriteBlob(content)
	if err != nil {
		return s.uploadFailed(err)
	}
	err = s.change(func() error {
		if expected != "" && expected != blob.Hash {
			s.round.batch.DropBlob(blob)
			return invalid("the upload's SHA-256 is %s, not %s: did the file change?", blob.Hash, expected)
		}
		s.round.batch.NameBlob(blob)
		s.files.addUpload(blob.Hash, blob.Size, s.now)
		return nil
	})
	if err == nil {
		err = s.stored(ctx)
	}
	if err != nil {
		return err
	}
	return stream.SendAndClose(&jackpotv1.UploadFileResponse{Sha256: blob.Hash, Size: blob.Size})
}

// uploadFailed logs a failure of the store. Small commits may still fit on a disk that has no room
// for a file, and then nothing else would tell why a study waits.
func (s *fileService) uploadFailed(err error) error {
	if _, ofStream := status.FromError(err); ofStream {
		return err
	}
	s.log.Error("cannot store an uploaded file", "error", err)
	return status.Errorf(codes.ResourceExhausted, "%v: %v", errUnwritable, err)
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
	var read *file
	err := s.change(func() error {
		if isWorker && !s.fleet.LeaseUsesFile(hash) {
			return status.Error(codes.PermissionDenied, "the worker token reads only the inputs and incumbents of open leases")
		}
		if read = s.files.byHash[hash]; read == nil {
			return store.ErrNoFile
		}
		read.readers++
		return nil
	})
	if err != nil {
		return statusOf(err)
	}
	defer s.release(read)
	// Whoever knows a hash has it from an answer or a lease, so the file is on disk.
	return statusOf(s.store.ReadFile(hash, func(chunk []byte) error {
		return stream.Send(&jackpotv1.DownloadFileResponse{Data: chunk})
	}))
}

// release ends one reader's hold on a file.
func (c *coordinator) release(read *file) {
	c.mu.Lock()
	defer c.mu.Unlock()
	read.readers--
}
