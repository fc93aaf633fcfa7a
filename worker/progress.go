package worker

import (
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/protocol"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// lookInterval is how often the sender looks at the running pulls. Pulls never wait for the stream.
const lookInterval = time.Duration(protocol.LookSeconds * float64(time.Second))

// followedPull is what one stream has said of a running pull.
type followedPull struct {
	// said has no seconds and no solution, so that it equals the next one unless there is news.
	said      *jackpotv1.Progress
	next      time.Time
	solution  *pull.Confirmed
	uploading bool
	// staging says that the lease was last said to wait for its inputs.
	staging bool
}

// uploadedProgress has a solution that has been stored, unless progress is nil.
type uploadedProgress struct {
	followed *followedPull
	progress *jackpotv1.Progress
}

// sendProgress sends the news of all running pulls that are due.
func (s *stream) sendProgress(ctx context.Context) error {
	earlier := s.followed
	s.followed = make(map[*job]*followedPull, len(earlier))
	news := &jackpotv1.WorkRequest{}
	size := 0
	for _, job := range s.queue.runningJobs() {
		followed := earlier[job]
		if followed == nil {
			followed = &followedPull{}
		}
		s.followed[job] = followed
		followed.noteStaging(job, news)
		progress := s.newsOf(ctx, job, followed)
		if progress == nil {
			continue
		}
		if size += proto.Size(progress); size > maxMessageBytes {
			if err := s.call.Send(news); err != nil {
				return err
			}
			news, size = &jackpotv1.WorkRequest{}, proto.Size(progress)
		}
		news.Progress = append(news.Progress, progress)
	}
	if len(news.GetProgress())+len(news.GetStaging())+len(news.GetStaged()) == 0 {
		return nil
	}
	return s.call.Send(news)
}

// noteStaging tells when a lease has waited a moment for its inputs, and when that is over.
func (f *followedPull) noteStaging(job *job, news *jackpotv1.WorkRequest) {
	results := job.results.Load()
	staging := results != nil && results.Staging() && time.Since(job.startedAt) > lookInterval/2
	if staging && !f.staging {
		news.Staging = append(news.Staging, job.lease.GetId())
	} else if f.staging && !staging {
		news.Staged = append(news.Staged, job.lease.GetId())
	}
	f.staging = staging
}

// newsOf returns nil where there is nothing to send now.
func (s *stream) newsOf(ctx context.Context, job *job, followed *followedPull) *jackpotv1.Progress {
	results := job.results.Load()
	if results == nil || time.Now().Before(followed.next) {
		return nil
	}
	state := results.Progress()
	if state == nil {
		return nil
	}
	state.Pull.Lease = job.lease.GetId()
	progress := proto.CloneOf(state)
	state.Seconds = 0
	isNews := !proto.Equal(state, followed.said)

	if confirmed := results.Confirmed(); confirmed != nil && confirmed != followed.solution && !followed.uploading {
		followed.solution = confirmed
		if solution := confirmed.Solution; solution.Path == "" && len(solution.Content) <= spec.MaxInlineBytes {
			progress.Solution, progress.SolutionValue, isNews = inline(solution), confirmed.Value, true
			progress.Solution.Log = inlineLog(solution)
		} else {
			followed.uploading = true
			later := uploadedProgress{followed, proto.CloneOf(progress)}
			s.helpers.Go(func() { s.uploadProgress(ctx, confirmed, later) })
		}
	}
	if !isNews {
		return nil
	}
	followed.said, followed.next = state, time.Now().Add(spec.Duration(protocol.ProgressSeconds(progress.GetSeconds())))
	return progress
}

// uploadProgress stores a running pull's large solution, and hands the message to the sender.
func (s *stream) uploadProgress(ctx context.Context, confirmed *pull.Confirmed, later uploadedProgress) {
	later.progress.Solution, later.progress.SolutionValue = &jackpotv1.Solution{Log: inlineLog(confirmed.Solution)}, confirmed.Value
	if err := (upload{confirmed.Solution, later.progress.GetSolution()}).send(ctx, s.coordinator); err != nil {
		later.progress = nil // A better solution may have replaced the file. The next look sends the latest.
	}
	select {
	case s.kept <- later:
	case <-ctx.Done():
	}
}

func (s *stream) sendUploaded(uploaded uploadedProgress) error {
	uploaded.followed.uploading = false
	if uploaded.progress == nil {
		uploaded.followed.solution, uploaded.followed.next = nil, time.Now().Add(s.timing.retry)
		return nil
	}
	return s.call.Send(&jackpotv1.WorkRequest{Progress: []*jackpotv1.Progress{uploaded.progress}})
}
