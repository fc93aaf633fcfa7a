package server

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/policyspec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
	"github.com/jackpot-search/jackpot/store"
)

const maxRequestIDBytes = 200

// studyService implements StudyService: here the calls that change a study.
type studyService struct {
	jackpotv1.UnimplementedStudyServiceServer
	*coordinator
}

// submission is a valid study from a client, with its inline files taken out of the spec.
type submission struct {
	name, requestID string
	spec            *jackpotv1.StudySpec
	inline          map[string][]byte
}

func newSubmission(submitted *jackpotv1.Study) (submission, error) {
	if err := policyspec.Validate(submitted); err != nil {
		return submission{}, statusOf(err)
	}
	next := submission{name: submitted.GetName(), spec: submitted.GetSpec(), inline: map[string][]byte{}}
	for _, file := range spec.AllFiles(next.spec) {
		if file.Content != nil {
			file.Sha256 = store.Hash(file.GetContent())
			next.inline[file.GetSha256()], file.Content = file.GetContent(), nil
		}
	}
	return next, nil
}

// admitFiles stores a submission's inline files, and checks that the others are there. The same
// transaction must save the study, which keeps them from then on.
func (c *coordinator) admitFiles(next submission) error {
	for hash, content := range next.inline {
		c.putFile(hash, content)
	}
	inputs := spec.AllFiles(next.spec)
	if at := slices.IndexFunc(inputs, func(file *jackpotv1.File) bool { return !c.files.has(file.GetSha256()) }); at >= 0 {
		return status.Errorf(codes.FailedPrecondition, "the input file %q has not been uploaded", inputs[at].GetPath())
	}
	for _, file := range inputs {
		c.files.claim(file.GetSha256())
	}
	return nil
}

// modify runs a change with its name to itself, and describes the study that it returns. The change
// gets the study of that name and its record, or nils.
func (s *studyService) modify(ctx context.Context, name string, change func(*entry, *storev1.Study) (*entry, error)) (*jackpotv1.Study, error) {
	var described description
	err := s.exclusively(ctx, name, func() error {
		e, err := s.current(ctx, name)
		var record *storev1.Study
		if e != nil && e.set != 0 {
			return errInstance
		}
		if err == nil && e != nil {
			record, err = s.readRecord(ctx, reference{name: name})
		}
		if err == nil {
			e, err = change(e, record)
		}
		if err == nil {
			described, err = s.describe(ctx, reference{name, formatID(e.id)})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return fit(described.Study), nil
}

func (s *studyService) CreateStudy(ctx context.Context, request *jackpotv1.CreateStudyRequest) (*jackpotv1.Study, error) {
	if len(request.GetRequestId()) > maxRequestIDBytes {
		return nil, invalid("request_id is longer than %d bytes", maxRequestIDBytes)
	}
	next, err := newSubmission(request.GetStudy())
	if err != nil {
		return nil, err
	}
	next.requestID = request.GetRequestId()
	return s.modify(ctx, next.name, func(old *entry, record *storev1.Study) (*entry, error) {
		s.mu.Lock()
		repeated := s.byRequest[next.requestID]
		s.mu.Unlock()
		switch {
		case next.requestID != "" && record.GetRequestId() == next.requestID:
			return old, nil
		case repeated != nil && request.GetFresh():
			return repeated, nil
		case old == nil:
			return s.create(ctx, next, func() {})
		case request.GetFresh():
			return s.create(ctx, next, func() { s.keepAside(old, record) })
		case proto.Equal(record.GetSpec(), next.spec):
			return old, nil
		}
		return nil, status.Errorf(codes.AlreadyExists, "study %q exists with another spec: update it, or create it fresh", next.name)
	})
}

// create starts a study. It calls freeName in the same transaction, under the lock.
func (c *coordinator) create(ctx context.Context, next submission, freeName func()) (*entry, error) {
	// The seed is shown to users, and must survive a JSON reader that has only floats.
	record, err := study.NewRecord(rand.Uint64(), next.name, next.spec, rand.Uint64N(1<<53))
	if err != nil {
		return nil, err
	}
	record.RequestId = next.requestID
	if err := c.learn(ctx, record, next); err != nil {
		return nil, err
	}
	created, err := c.newReplay(record)
	if err != nil {
		return nil, err
	}
	e := &entry{id: record.GetId(), ended: make(chan struct{})}
	return e, c.transact(ctx, func() error {
		if err := c.admitFiles(next); err != nil {
			return err
		}
		freeName()
		c.install(e, created)
		c.register(e)
		c.save(e)
		c.log.Info("study created", "study", next.name, "arms", len(record.GetArms()))
		return nil
	})
}

// keepAside stops a study and renames it to NAME.1, NAME.2, ... It needs the record of an unloaded one.
func (c *coordinator) keepAside(e *entry, record *storev1.Study) {
	if e.running() {
		c.fleet.Stop(e.id, c.offline)
	}
	name := e.record.GetName()
	free := name
	for number := 1; c.byName[free] != nil || c.busyNames[free] != nil; number++ {
		free = fmt.Sprintf("%s.%d", name, number)
	}
	c.unregister(e)
	e.record.Name = free
	c.register(e)
	if e.study != nil {
		c.save(e)
		return
	}
	record.Name = free
	outline := store.OutlineOf(record, nil)
	outline.Files = hashesOf(e.files)
	c.round.batch.PutStudy(record, outline)
}

func (c *coordinator) remove(e *entry) {
	for position := range e.instances {
		if instance := c.byName[study.InstanceStudyName(e.id, position)]; instance != nil {
			c.remove(instance)
		}
	}
	c.unload(e)
	c.unregister(e)
	e.files = c.files.exchange(e.files, nil)
	c.round.batch.DeleteStudy(e.id)
	e.announceEnd()
}

// startOver replaces a loaded study that has ended without a value. It keeps the old one where a
// pull ran properly, since hours without a solution, or a proof that there is none, are results too.
func (c *coordinator) startOver(ctx context.Context, e *entry, next submission) (*entry, error) {
	return c.create(ctx, next, func() {
		brief := e.study.Brief()
		mayHaveUnconfirmed := brief.GetUnconfirmed() != nil || e.study.IsSet() && brief.GetCounts().GetInterrupted() > 0
		if e.study.Pulls() > brief.GetCounts().GetError() || mayHaveUnconfirmed {
			c.keepAside(e, nil)
		} else {
			c.remove(e)
		}
	})
}

func (s *studyService) UpdateStudy(ctx context.Context, request *jackpotv1.UpdateStudyRequest) (*jackpotv1.Study, error) {
	next, err := newSubmission(request.GetStudy())
	if err != nil {
		return nil, err
	}
	return s.modify(ctx, next.name, func(e *entry, record *storev1.Study) (*entry, error) {
		if e == nil {
			return nil, errNoStudy(next.name)
		}
		if proto.Equal(record.GetSpec(), next.spec) {
			return e, nil
		}
		next.requestID = record.GetRequestId()
		return s.update(ctx, e, record, next)
	})
}

func (c *coordinator) update(ctx context.Context, e *entry, record *storev1.Study, next submission) (*entry, error) {
	revision, err := study.NewRevision(record, next.spec)
	if err != nil {
		return nil, err
	}
	if err := c.load(ctx, e); err != nil {
		return nil, err
	}
	var revised *storev1.Study
	revise := func() (err error) {
		revised, err = e.study.Revise(revision)
		if err == nil && e.running() && (revised == nil || !revision.Continues()) {
			return status.Errorf(codes.FailedPrecondition, "study %q is running, with another problem or other arms, and takes such a change only once it is stopped", next.name)
		}
		return err
	}
	if err := c.transact(ctx, revise); err != nil {
		return nil, err
	}
	if revised == nil {
		return c.startOver(ctx, e, next)
	}
	rebuilt, err := c.replay(ctx, revised)
	if err != nil {
		return nil, err
	}
	return e, c.transact(ctx, func() error {
		// Results that came during the replay may forbid the change.
		if err := revise(); err != nil {
			return err
		}
		if err := rebuilt.takeOver(ctx, e); err != nil {
			return err
		}
		if err := c.admitFiles(next); err != nil {
			return err
		}
		c.install(e, rebuilt)
		c.save(e)
		return nil
	})
}

func (s *studyService) ResumeStudy(ctx context.Context, request *jackpotv1.ResumeStudyRequest) (*jackpotv1.Study, error) {
	return s.modify(ctx, request.GetName(), func(e *entry, record *storev1.Study) (*entry, error) {
		if e == nil {
			return nil, errNoStudy(request.GetName())
		}
		if final := record.GetFinalStatus(); final.GetState() == jackpotv1.State_STATE_FINISHED && !spec.Resumable(final) {
			return e, nil
		}
		if err := s.load(ctx, e); err != nil {
			return nil, err
		}
		neverWorked := false
		err := s.transact(ctx, func() error {
			if neverWorked = e.study.NeverWorked(); !neverWorked {
				s.fleet.Resume(e.id)
			}
			return nil
		})
		if neverWorked && err == nil {
			return s.startOver(ctx, e, submission{name: record.GetName(), requestID: record.GetRequestId(), spec: record.GetSpec()})
		}
		return e, err
	})
}

func (s *studyService) StopStudy(ctx context.Context, request *jackpotv1.StopStudyRequest) (*jackpotv1.Study, error) {
	wanted := reference{request.GetName(), request.GetId()}
	record, err := s.readRecord(ctx, wanted)
	if err != nil {
		return nil, err
	}
	if record.GetSet() != 0 {
		return nil, errInstance
	}
	wanted.id = formatID(record.GetId())
	for first := true; ; first = false {
		var ended chan struct{}
		err := s.transact(ctx, func() error {
			e, err := s.find(wanted)
			if err == nil && first && e.running() {
				s.fleet.Stop(e.id, s.offline)
			}
			if err == nil && e.running() && !e.study.Open() { // Another client may have resumed it.
				ended = e.ended
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		if ended == nil {
			return s.GetStudy(ctx, &jackpotv1.GetStudyRequest{Name: wanted.name, Id: wanted.id})
		}
		if err := s.pause(ctx, retryPeriod, ended); err != nil {
			return nil, err
		}
	}
}

func (s *studyService) DeleteStudy(ctx context.Context, request *jackpotv1.DeleteStudyRequest) (*jackpotv1.DeleteStudyResponse, error) {
	return &jackpotv1.DeleteStudyResponse{}, s.exclusively(ctx, request.GetName(), func() error {
		return s.transact(ctx, func() error {
			e, err := s.lookup(request.GetName())
			if err == nil && e.set != 0 {
				return errInstance
			}
			if err == nil {
				s.remove(e)
				s.sweepFiles()
			}
			return err
		})
	})
}
