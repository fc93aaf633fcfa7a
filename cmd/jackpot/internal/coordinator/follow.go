package coordinator

import (
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const reconnectInterval = 250 * time.Millisecond

// Watcher hears how a study goes.
type Watcher interface {
	// Update gives a newer state.
	Update(*jackpotv1.Study)
	// Wait gives the reason why there is no news.
	Wait(reason string)
}

// Follow tells the watcher of each change, and returns the study once it no longer runs, or its
// store is lost for good. It stays with that study when another takes its name, and outlasts a
// restart of the coordinator, even at another address or with other tokens.
func (c *Connection) Follow(ctx context.Context, followed *jackpotv1.Study, watcher Watcher) (*jackpotv1.Study, error) {
	for {
		study, err := c.watch(ctx, followed, watcher)
		if status.Code(err) != codes.Unavailable && !errors.Is(err, io.EOF) {
			return study, err
		}
		watcher.Wait("lost the coordinator; waiting for it to come back")
		if err := c.reconnect(ctx); err != nil {
			return nil, err
		}
	}
}

func (c *Connection) watch(ctx context.Context, followed *jackpotv1.Study, watcher Watcher) (*jackpotv1.Study, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.Studies.WatchStudy(ctx, &jackpotv1.WatchStudyRequest{Name: followed.GetName(), Id: followed.GetId()})
	if err != nil {
		return nil, err
	}
	for {
		study, err := stream.Recv()
		if err == nil {
			err = c.addArms(ctx, study)
		}
		if err != nil {
			return nil, err
		}
		watcher.Update(study)
		if !Running(study) || study.GetStoreFault().GetPermanent() {
			return study, nil
		}
	}
}

func (c *Connection) reconnect(ctx context.Context) error {
	for {
		if err := pause(ctx, reconnectInterval); err != nil {
			return err
		}
		next, passing, err := dialFile(ctx, c.Target)
		if passing {
			continue
		}
		if err != nil {
			return err
		}
		lost := c.Client
		c.Client = next.Client
		return lost.Close()
	}
}
