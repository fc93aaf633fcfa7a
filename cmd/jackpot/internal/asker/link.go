package asker

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/proto/client"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	// startTimeout lets a program start a coordinator and call it in the next line.
	startTimeout = 4 * time.Second
	// outageTimeout is how long a call waits for a coordinator that has answered before.
	outageTimeout = 5 * time.Minute
	// closeTimeout is that time once the program has ended.
	closeTimeout  = 15 * time.Second
	retryInterval = 100 * time.Millisecond
)

// link is a connection that outlasts a restart of the coordinator. Unlike a
// coordinator.Connection, it works with the worker's token too.
type link struct {
	*client.Client
	accessFile string
	access     client.Access
}

func dial(ctx context.Context, accessFile string) (*link, error) {
	l := &link{accessFile: accessFile}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for ; ; time.Sleep(retryInterval) {
		err := l.redial()
		if err == nil {
			_, err = l.Studies.ListStudies(ctx, &jackpotv1.ListStudiesRequest{PageSize: 1})
		}
		switch code := status.Code(err); {
		case code == codes.OK || code == codes.PermissionDenied:
			return l, nil
		case code == codes.Unauthenticated:
			l.close()
			return nil, fmt.Errorf("the coordinator refused the token in %s; get its current access file", accessFile)
		case ctx.Err() != nil && l.Client == nil:
			return nil, err
		case ctx.Err() != nil:
			l.close()
			return nil, fmt.Errorf("cannot reach the coordinator at %s; is `jackpot serve` running there?", l.access.Address)
		}
	}
}

// redial follows the access file, which a restarted coordinator may have rewritten.
func (l *link) redial() error {
	access, err := client.ReadAccess(l.accessFile)
	if err != nil || access == l.access {
		return err
	}
	dialed, err := client.Dial(access)
	if err == nil {
		l.close()
		l.Client, l.access = dialed, access
	}
	return err
}

// call repeats an attempt while the coordinator is away.
func (l *link) call(ctx context.Context, attempt func() error) error {
	for start := time.Now(); ; time.Sleep(retryInterval) {
		if err := attempt(); status.Code(err) != codes.Unavailable || time.Since(start) > outageTimeout || ctx.Err() != nil {
			return err
		}
		_ = l.redial() // The old address may yet answer.
	}
}

func (l *link) close() {
	if l.Client != nil {
		_ = l.Close() // No call is under way.
	}
}
