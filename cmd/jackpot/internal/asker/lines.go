// Package asker does ask and tell for a program without gRPC, which sends and gets one JSON line for
// each call. The program sees single pulls. The asker takes quick ones in batches, renews the leases
// of slow ones, and stores what it has been told also when the program dies.
package asker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"syscall"
	"time"

	"google.golang.org/grpc/status"
)

// request has one of Ask, Tell and Download. With none, it stores all that has been told.
type request struct {
	// Ask is a study's name.
	Ask  string  `json:"ask"`
	Tell *result `json:"tell"`
	// Download is a file's SHA-256.
	Download string `json:"download"`
}

type result struct {
	Lease    string   `json:"lease"`
	Seed     int32    `json:"seed"`
	Value    *float64 `json:"value"`
	Solution []byte   `json:"solution"`
	Seconds  *float64 `json:"seconds"`
	Error    string   `json:"error"`
	Proved   bool     `json:"proved"`
}

type reply struct {
	Error string `json:"error,omitempty"`
	// An ask gets Pull, Done, or neither where it is to be repeated.
	Pull     *pull  `json:"pull,omitempty"`
	Done     bool   `json:"done,omitempty"`
	Accepted bool   `json:"accepted,omitempty"`
	Content  []byte `json:"content,omitempty"`
}

type pull struct {
	Lease string `json:"lease"`
	Seed  int32  `json:"seed"`
	// Shared comes with a lease's first pull, and holds for all of them.
	Shared *shared `json:"shared,omitempty"`
}

type shared struct {
	Arm          string            `json:"arm"`
	Params       map[string]string `json:"params"`
	Goal         string            `json:"goal"`
	Best         *float64          `json:"best"`
	ToBeat       *float64          `json:"to_beat"`
	BestFile     string            `json:"best_file"`
	Instance     string            `json:"instance"`
	InstanceFile string            `json:"instance_file"`
}

// Serve answers requests until they end. Its first line says whether the coordinator has answered.
func Serve(ctx context.Context, accessFile string, requests io.Reader, replies io.Writer) error {
	encoder := json.NewEncoder(replies)
	send := func(answer reply, err error) {
		if err != nil {
			answer = reply{Error: status.Convert(err).Message()}
		}
		_ = encoder.Encode(answer) // Where the program has gone, its requests end too.
	}
	link, err := dial(ctx, accessFile)
	if send(reply{}, err); err != nil {
		return nil
	}
	defer link.close()
	a := &asker{link: link, open: map[string]*lease{}, studies: map[string]*asked{}}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	incoming := make(chan request)
	var readErr error
	go func() {
		defer close(incoming)
		readErr = readRequests(requests, incoming)
		time.AfterFunc(closeTimeout, cancel)
	}()
	for ticks := time.Tick(batchTime); ; {
		select {
		case <-ticks:
			a.tend(ctx)
		case next, more := <-incoming:
			if !more {
				return errors.Join(readErr, a.closeLeases(ctx, func(*lease) bool { return true }))
			}
			send(a.answer(ctx, next))
		}
	}
}

// readRequests takes a program that dies, even within a line, for one that has ended.
func readRequests(requests io.Reader, into chan<- request) error {
	for decoder := json.NewDecoder(requests); ; {
		var next request
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET):
			return nil
		case err != nil:
			return err
		}
		into <- next
	}
}

func (a *asker) answer(ctx context.Context, next request) (reply, error) {
	switch {
	case next.Ask != "":
		return a.ask(ctx, next.Ask)
	case next.Tell != nil:
		accepted, err := a.tell(ctx, next.Tell)
		return reply{Accepted: accepted}, err
	case next.Download != "":
		var content bytes.Buffer
		err := a.link.call(ctx, func() error {
			content.Reset()
			return a.link.Download(ctx, next.Download, &content)
		})
		return reply{Content: content.Bytes()}, err
	}
	return reply{}, a.closeLeases(ctx, func(l *lease) bool { return !l.running() })
}
