package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/jackpot-search/jackpot/internal/protocol"
	"github.com/jackpot-search/jackpot/internal/runner/output"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/proto/client"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// With 13 bytes a pull and 1 MiB of inline solutions, these keep any one report under maxMessageBytes.
const (
	maxReportPulls = 1 << 17
	maxNotices     = 16
)

// report is a lease's end, kept until it is acknowledged.
type report struct {
	key     leaseKey
	message *jackpotv1.Report
	// progress goes with the message where the last pull confirmed a solution that the message lacks.
	progress *jackpotv1.Progress
	// uploads are the solutions that do not go inline. They are uploaded first, on each stream.
	uploads     []upload
	inlineBytes int64

	// These need the mutex of heldLeases.
	finishedAt time.Time
	delayed    bool
}

// upload is a solution, and the place in a message that names it once it is stored.
type upload struct {
	solution *pull.Solution
	named    *jackpotv1.Solution
}

// newReport closes a lease with its results. An error is this worker's, and ended the lease early.
func newReport(id *jackpotv1.LeaseID, results *pull.Results, err error) *report {
	r := &report{key: keyOf(id), message: results.Report}
	r.message.Lease = id
	if attachErr := r.attachAll(results); attachErr != nil {
		results.Discard()
		r.withdraw()
		err = errors.Join(err, attachErr)
	}
	r.setFault(err)

	r.message.Notices = r.message.GetNotices()[:min(len(r.message.GetNotices()), maxNotices)]
	for _, notice := range r.message.GetNotices() {
		protocol.ClipNotice(notice)
	}
	return r
}

func (r *report) attachAll(results *pull.Results) (err error) {
	if size, _ := sizeOf(results.Solution); size > spec.MaxSolutionBytes { // attach meets any error again.
		results.FailImprovements(fmt.Sprintf("the solution has %d bytes, and the limit is %d", size, int64(spec.MaxSolutionBytes)))
	}
	if r.message.Solution, err = r.attach(results.Solution); err != nil {
		return err
	}
	for _, kept := range results.Kept() {
		if err := r.attachKept(kept, results.Solution); err != nil {
			return err
		}
	}
	if early := results.Early; early != nil {
		r.progress = &jackpotv1.Progress{
			Pull: &jackpotv1.PullID{Lease: r.message.GetLease(), Offset: int32(early.Offset)}, Curve: r.message.GetCurve(), SolutionValue: early.Value,
		}
		if seconds := r.message.GetSeconds(); early.Offset < len(seconds) {
			r.progress.Seconds = float64(seconds[early.Offset])
		}
		if r.progress.Solution, err = r.attach(early.Solution); err != nil {
			return err
		}
	}
	if doubt := r.message.GetDoubt(); doubt != nil {
		doubt.Output, err = r.attach(results.Unconfirmed)
	}
	return err
}

func (r *report) attachKept(kept pull.Confirmed, best *pull.Solution) (err error) {
	entry := &jackpotv1.Kept{Offset: int32(kept.Offset)}
	if size, _ := sizeOf(kept.Solution); size > spec.MaxSolutionBytes { // The coordinator would refuse it.
		return nil
	}
	if kept.Solution != best {
		entry.Solution, err = r.attach(kept.Solution)
	}
	r.message.Kept = append(r.message.Kept, entry)
	return err
}

// attach returns a solution and its log as a message has them.
func (r *report) attach(solution *pull.Solution) (*jackpotv1.Solution, error) {
	attached, err := r.attachFile(solution)
	if attached != nil && solution.Log != "" {
		attached.Log, err = r.attachFile(&pull.Solution{Content: []byte(solution.Log)})
	}
	return attached, err
}

// attachFile puts a file inline while there is room, or else leaves it to be uploaded.
func (r *report) attachFile(solution *pull.Solution) (*jackpotv1.Solution, error) {
	size, err := sizeOf(solution)
	if solution == nil || err != nil {
		return nil, err
	}
	if solution.Path != "" || r.inlineBytes+size > spec.MaxInlineBytes {
		named := &jackpotv1.Solution{}
		r.uploads = append(r.uploads, upload{solution, named})
		return named, nil
	}
	r.inlineBytes += size
	return inline(solution), nil
}

func inline(solution *pull.Solution) *jackpotv1.Solution {
	return &jackpotv1.Solution{Source: &jackpotv1.Solution_Content{Content: solution.Content}}
}

// inlineLog is the log of a running pull's solution, or nil.
func inlineLog(solution *pull.Solution) *jackpotv1.Solution {
	if solution.Log == "" {
		return nil
	}
	return inline(&pull.Solution{Content: []byte(solution.Log)})
}

func (r *report) removeFiles() {
	for _, upload := range r.uploads {
		upload.solution.Remove()
	}
}

func sizeOf(solution *pull.Solution) (int64, error) {
	if solution == nil {
		return 0, nil
	}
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
	r.message, r.progress = &jackpotv1.Report{Lease: r.message.GetLease()}, nil
}

// setFault tells the coordinator of an error of this worker.
func (r *report) setFault(err error) {
	if _, refused := errors.AsType[*pull.Refusal](err); refused {
		r.message.Refusal = protocol.Clip(err.Error())
	} else if err != nil {
		r.message.Trouble = protocol.Clip(err.Error())
	}
}

func (r *report) uploadSolutions(ctx context.Context, coordinator *client.Client) error {
	if len(r.message.GetOutcomes()) == 0 && r.progress == nil {
		return nil // It was withdrawn.
	}
	for _, upload := range r.uploads {
		if err := upload.send(ctx, coordinator); err != nil {
			return err
		}
	}
	return nil
}

func (u upload) send(ctx context.Context, coordinator *client.Client) (err error) {
	var hash string
	if u.solution.Path == "" {
		hash, err = coordinator.UploadFrom(ctx, output.InMemory(u.solution.Content))
	} else {
		hash, err = coordinator.Upload(ctx, u.solution.Path)
	}
	if err == nil {
		u.named.Source = &jackpotv1.Solution_Sha256{Sha256: hash}
	}
	return err
}
