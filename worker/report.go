package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/jackpot-search/jackpot/internal/protocol"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/proto/client"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// With 13 bytes a pull and an inline solution, these keep any one report under maxMessageBytes.
const (
	maxReportPulls = 1 << 17
	maxNotices     = 16
)

// report is a lease's end, kept until it is acknowledged.
type report struct {
	key     leaseKey
	message *jackpotv1.Report
	// upload is a solution too large to go inline. It is uploaded before the message on each stream.
	upload *pull.Solution

	// These need the mutex of heldLeases.
	finishedAt time.Time
	delayed    bool
}

// newReport closes a lease with its results. An error is this worker's, and ended the lease early.
func newReport(id *jackpotv1.LeaseID, results *pull.Results, err error) *report {
	r := &report{key: keyOf(id), message: results.Report}
	r.message.Lease = id
	if attachErr := r.attach(results); attachErr != nil {
		r.withdraw()
		err = errors.Join(err, attachErr)
	}
	r.blame(err)

	r.message.Notices = r.message.GetNotices()[:min(len(r.message.GetNotices()), maxNotices)]
	for _, notice := range r.message.GetNotices() {
		protocol.ClipNotice(notice)
	}
	return r
}

// attach puts a small solution into the message, and sets a large one aside for upload.
func (r *report) attach(results *pull.Results) error {
	solution := results.Solution
	if solution == nil {
		return nil
	}
	size, err := sizeOf(solution)
	switch {
	case err != nil:
	case size > spec.MaxSolutionBytes:
		results.FailImprovements(fmt.Sprintf("the solution has %d bytes, and the limit is %d", size, int64(spec.MaxSolutionBytes)))
	case size > spec.MaxInlineBytes:
		r.upload = solution
		return nil
	default:
		content := solution.Content
		if solution.Path != "" {
			content, err = os.ReadFile(solution.Path)
		}
		r.message.Solution = &jackpotv1.Solution{Source: &jackpotv1.Solution_Content{Content: content}}
	}
	results.Discard()
	return err
}

func sizeOf(solution *pull.Solution) (int64, error) {
	if solution.Path == "" {
		return int64(len(solution.Content)), nil
	}
	info, err := os.Stat(solution.Path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// withdraw returns every pull of a lease whose solution cannot be delivered: no value may become
// the best without it.
func (r *report) withdraw() {
	r.message = &jackpotv1.Report{Lease: r.message.GetLease()}
}

func (r *report) blame(err error) {
	if _, refused := errors.AsType[*pull.Refusal](err); refused {
		r.message.Refusal = protocol.Clip(err.Error())
	} else if err != nil {
		r.message.Trouble = protocol.Clip(err.Error())
	}
}

func (r *report) uploadSolution(ctx context.Context, coordinator *client.Client) error {
	if len(r.message.GetOutcomes()) == 0 {
		return nil // It was withdrawn on an earlier stream.
	}
	var hash string
	var err error
	if content := r.upload.Content; r.upload.Path == "" {
		hash, err = coordinator.UploadFrom(ctx, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
	} else {
		hash, err = coordinator.Upload(ctx, r.upload.Path)
	}
	if err == nil {
		r.message.Solution = &jackpotv1.Solution{Source: &jackpotv1.Solution_Sha256{Sha256: hash}}
	}
	return err
}
