package coordinator

import (
	"context"
	"errors"
	"io"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Backup writes a consistent copy of the store.
func (c *Connection) Backup(ctx context.Context, w io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.Studies.Backup(ctx, &jackpotv1.BackupRequest{})
	for err == nil {
		var part *jackpotv1.BackupResponse
		if part, err = stream.Recv(); errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			_, err = w.Write(part.GetData())
		}
	}
	return err
}
