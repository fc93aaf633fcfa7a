package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const chunkBytes = 1 << 20

// ErrDamaged is the error of a download whose bytes do not have the hash that was asked for.
var ErrDamaged = errors.New("its content does not match its SHA-256")

// Hash is the name under which a coordinator keeps some content: its SHA-256 in hex.
func Hash(content io.Reader) (string, error) {
	digest := sha256.New()
	if _, err := io.Copy(digest, content); err != nil {
		return "", err
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

// Upload stores the file at path on the coordinator, unless it is there already, and returns its
// SHA-256 in hex. An error of the call keeps its gRPC status; a local one is an *fs.PathError.
func (c *Client) Upload(ctx context.Context, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()

	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	hash, err := c.UploadFrom(ctx, io.NewSectionReader(file, 0, info.Size()))
	if err != nil {
		return "", fmt.Errorf("upload %s: %w", path, err)
	}
	return hash, nil
}

// UploadFrom is Upload for content that has no path.
func (c *Client) UploadFrom(ctx context.Context, content *io.SectionReader) (string, error) {
	hash, err := Hash(io.NewSectionReader(content, 0, content.Size()))
	if err != nil {
		return "", err
	}
	return hash, c.upload(ctx, hash, io.NewSectionReader(content, 0, content.Size()))
}

func (c *Client) upload(ctx context.Context, hash string, content *io.SectionReader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.Files.UploadFile(ctx)
	if err != nil {
		return err
	}
	// Send fails once the coordinator has answered, and CloseAndRecv then gives that answer.
	err = stream.Send(&jackpotv1.UploadFileRequest{Sha256: hash})
	for left := content.Size(); left > 0 && err == nil; left -= chunkBytes {
		chunk := make([]byte, min(left, chunkBytes))
		if _, err := io.ReadFull(content, chunk); err != nil {
			return err
		}
		err = stream.Send(&jackpotv1.UploadFileRequest{Data: chunk})
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	_, err = stream.CloseAndRecv()
	return err
}

// Download writes the file with the given SHA-256 to w. After an error, discard what was written.
// An error of the call keeps its gRPC status.
func (c *Client) Download(ctx context.Context, hash string, w io.Writer) error {
	digest := sha256.New()
	err := c.download(ctx, hash, io.MultiWriter(w, digest))
	if err == nil && hex.EncodeToString(digest.Sum(nil)) != hash {
		err = ErrDamaged
	}
	if err != nil {
		return fmt.Errorf("download file %.12s: %w", hash, err)
	}
	return nil
}

func (c *Client) download(ctx context.Context, hash string, w io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.Files.DownloadFile(ctx, &jackpotv1.DownloadFileRequest{Sha256: hash})
	if err != nil {
		return err
	}
	for {
		part, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if _, err := w.Write(part.GetData()); err != nil {
			return err
		}
	}
}
