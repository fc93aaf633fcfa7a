package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/runner"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// parallelDownloads hides the round trips of a study with many small inputs.
const parallelDownloads = 32

// studies is what the coordinator has said of its studies. Only the stream's receiver uses it.
type studies struct {
	cache   *cache
	runners *runner.Set
	known   map[uint64]*study
	cleanup *sync.WaitGroup
	serials uint64
}

// study holds a study's files until it is forgotten and its last lease has ended.
type study struct {
	brief     *jackpotv1.StudyBrief
	briefedAt time.Time
	// serial differs for each brief of a study, since its inputs may have changed.
	serial uint64
	arms   map[int32]*arm
	// unsafe is the error of a file's path or hash that could lead out of the scratch directory.
	unsafe error
	inputs []*cachedFile
	// fetched is set once all inputs are in the cache.
	fetched atomic.Pointer[[]pull.Input]
	// incumbent is the latest one, which further leases are likely to be given.
	incumbent *cachedFile
	users     atomic.Int64
}

// arm is one definition in one study. Runners are reused for the same *arm only.
type arm struct {
	study      *study
	definition *jackpotv1.Arm
}

// learn takes in a study. One that is sent again unchanged is kept, so that its residents outlive a
// reconnect.
func (s *studies) learn(brief *jackpotv1.StudyBrief) {
	if known := s.known[brief.GetId()]; known != nil && proto.Equal(known.brief, brief) {
		known.briefedAt = time.Now()
		return
	}
	s.serials++
	fresh := &study{brief: brief, serial: s.serials, briefedAt: time.Now(), arms: map[int32]*arm{}, unsafe: checkFiles(brief.GetFiles())}
	fresh.users.Store(1)
	if fresh.unsafe == nil {
		for _, file := range brief.GetFiles() {
			fresh.inputs = append(fresh.inputs, s.cache.claim(file.GetSha256()))
		}
	}
	s.forget(brief.GetId())
	s.known[brief.GetId()] = fresh
}

func checkFiles(files []*jackpotv1.File) error {
	for _, file := range files {
		if err := errors.Join(spec.CheckPath(file.GetPath()), spec.CheckHash(file.GetSha256())); err != nil {
			return fmt.Errorf("the input %q: %w", file.GetPath(), err)
		}
	}
	return nil
}

func (s *studies) forget(id uint64) {
	if known := s.known[id]; known != nil {
		delete(s.known, id)
		s.cleanup.Go(func() { s.release(known) })
	}
}

// forgetOlder drops the studies last briefed before a time. A study that ends while the stream is
// broken is never named in a `forget`.
func (s *studies) forgetOlder(limit time.Time) {
	for id, known := range s.known {
		if known.briefedAt.Before(limit) {
			s.forget(id)
		}
	}
}

// newJob resolves a lease and claims what it needs, until finish.
func (s *studies) newJob(lease *jackpotv1.Lease) (*job, error) {
	study := s.known[lease.GetId().GetStudy()]
	if study == nil {
		return nil, errors.New("the coordinator sent a lease before its study")
	}
	if definition := lease.GetDefinition(); definition != nil {
		if known := study.arms[lease.GetArm()]; known == nil || !proto.Equal(known.definition, definition) {
			study.arms[lease.GetArm()] = &arm{study: study, definition: definition}
		}
	}
	job := &job{lease: lease, arm: study.arms[lease.GetArm()]}
	if job.arm == nil {
		return nil, errors.New("the coordinator sent a lease before its arm's definition")
	}
	if study.unsafe != nil {
		return nil, &pull.Refusal{Cause: study.unsafe}
	}
	if given := lease.GetGiven(); given != nil {
		if err := spec.CheckHash(given.GetSolutionSha256()); err != nil {
			return nil, &pull.Refusal{Cause: fmt.Errorf("the incumbent: %w", err)}
		}
		job.incumbent = s.cache.claim(given.GetSolutionSha256())
		study.replaceIncumbent(s.cache.claim(given.GetSolutionSha256()))
	}
	study.users.Add(1)
	return job, nil
}

// finish gives up a job's claims. Any goroutine may call it.
func (s *studies) finish(job *job) {
	if job.incumbent != nil {
		job.incumbent.release()
	}
	s.release(job.arm.study)
}

func (s *studies) release(study *study) {
	if study.users.Add(-1) > 0 {
		return
	}
	s.runners.Forget(study.serial)
	study.replaceIncumbent(nil)
	for _, input := range study.inputs {
		input.release()
	}
}

func (s *study) replaceIncumbent(latest *cachedFile) {
	if s.incumbent != nil {
		s.incumbent.release()
	}
	s.incumbent = latest
}

func (s *study) fetchInputs(ctx context.Context) ([]pull.Input, error) {
	if inputs := s.fetched.Load(); inputs != nil {
		return *inputs, nil
	}
	inputs := make([]pull.Input, len(s.inputs))
	downloads, ctx := errgroup.WithContext(ctx)
	downloads.SetLimit(parallelDownloads)
	for i, file := range s.brief.GetFiles() {
		inputs[i] = pull.Input{Name: file.GetPath(), Path: s.inputs[i].path(), Executable: file.GetExecutable()}
		downloads.Go(func() error { return s.inputs[i].fetch(ctx) })
	}
	if err := downloads.Wait(); err != nil {
		return nil, err
	}
	s.fetched.Store(&inputs)
	return inputs, nil
}
