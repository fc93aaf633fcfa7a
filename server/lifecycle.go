package server

import (
	"context"
	"fmt"
	"math/rand/v2"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/spec/policyspec"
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

// withSpec validates a submitted study, stores its inline files, and runs a change that uses it.
func (s *studyService) withSpec(ctx context.Context, submitted *jackpotv1.Study, change func() (*entry, error)) (*jackpotv1.Study, error) {
	if err := policyspec.Validate(submitted); err != nil {
		return nil, statusOf(err)
	}
	inline := map[string][]byte{}
	for _, file := range submitted.GetSpec().GetFiles() {
		if file.Content != nil {
			file.Sha256 = store.Hash(file.GetContent())
			inline[file.GetSha256()], file.Content = file.GetContent(), nil
		}
	}
	return s.answer(ctx, func() (*entry, error) {
		for hash, content := range inline {
			s.putFile(hash, content)
		}
		for _, file := range submitted.GetSpec().GetFiles() {
			if !s.files.has(file.GetSha256()) {
				return nil, status.Errorf(codes.FailedPrecondition, "the input file %q has not been uploaded", file.GetPath())
			}
		}
		e, err := change()
		if err == nil {
			for _, file := range submitted.GetSpec().GetFiles() {
				s.files.claim(file.GetSha256())
			}
		}
		return e, err
	})
}

// answer runs a change, and describes the study that it returns.
func (s *studyService) answer(ctx context.Context, change func() (*entry, error)) (described *jackpotv1.Study, err error) {
	err = s.transact(ctx, func() error {
		e, err := change()
		if err == nil {
			described = s.describe(e)
		}
		return err
	})
	return described, err
}

func (s *studyService) CreateStudy(ctx context.Context, request *jackpotv1.CreateStudyRequest) (*jackpotv1.Study, error) {
	name, studySpec, requestID := request.GetStudy().GetName(), request.GetStudy().GetSpec(), request.GetRequestId()
	if len(requestID) > maxRequestIDBytes {
		return nil, invalid("request_id is longer than %d bytes", maxRequestIDBytes)
	}
	return s.withSpec(ctx, request.GetStudy(), func() (*entry, error) {
		for _, e := range s.byID {
			if requestID != "" && e.record.GetRequestId() == requestID && (e.record.GetName() == name || request.GetFresh()) {
				return e, nil
			}
		}
		old := s.byName[name]
		switch {
		case old == nil:
		case request.GetFresh():
			s.shelve(old)
		case proto.Equal(old.record.GetSpec(), studySpec):
			return old, nil
		default:
			return nil, status.Errorf(codes.AlreadyExists, "study %q exists with another spec: update it, or create it fresh", name)
		}
		return s.create(name, studySpec, requestID)
	})
}

func (c *coordinator) create(name string, studySpec *jackpotv1.StudySpec, requestID string) (*entry, error) {
	// The seed is shown to users, and must survive a JSON reader that has only floats.
	record, err := study.NewRecord(rand.Uint64(), name, studySpec, rand.Uint64N(1<<53))
	if err != nil {
		return nil, err
	}
	record.RequestId = requestID
	created, err := study.New(study.Config{Record: record, Summarize: true})
	if err != nil {
		return nil, err
	}
	e := c.register(record)
	e.study = created
	c.fleet.Add(created)
	c.save(e)
	c.log.Info("study created", "study", name, "arms", len(record.GetArms()))
	return e, nil
}

// shelve stops a study and frees its name.
func (c *coordinator) shelve(e *entry) {
	if e.running() {
		c.fleet.Stop(e.record.GetId(), c.offline)
	}
	name := e.record.GetName()
	for number := 1; c.byName[e.record.GetName()] != nil; number++ {
		e.record.Name = fmt.Sprintf("%s.%d", name, number)
	}
	delete(c.byName, name)
	c.byName[e.record.GetName()] = e
	c.save(e)
}

func (c *coordinator) remove(e *entry) {
	c.fleet.Remove(e.record.GetId())
	delete(c.byName, e.record.GetName())
	delete(c.byID, e.record.GetId())
	c.round.batch.DeleteStudy(e.record.GetId())
	e.settle()
}

// startOver replaces a study that has no value. It keeps the old one where a pull ran properly,
// since hours without a solution, or a proof that there is none, are results too.
func (c *coordinator) startOver(e *entry, studySpec *jackpotv1.StudySpec) (*entry, error) {
	name, requestID := e.record.GetName(), e.record.GetRequestId()
	if e.study.Brief().GetCounts().GetNoSolution() > 0 {
		e.record.RequestId = ""
		c.shelve(e)
	} else {
		c.remove(e)
	}
	return c.create(name, studySpec, requestID)
}

func (s *studyService) UpdateStudy(ctx context.Context, request *jackpotv1.UpdateStudyRequest) (*jackpotv1.Study, error) {
	studySpec := request.GetStudy().GetSpec()
	return s.withSpec(ctx, request.GetStudy(), func() (*entry, error) {
		e, err := s.lookup(request.GetStudy().GetName())
		if err != nil || proto.Equal(e.record.GetSpec(), studySpec) {
			return e, err
		}
		if err := s.load(e); err != nil {
			return nil, err
		}
		revision, err := study.NewRevision(studySpec)
		if err != nil {
			return nil, err
		}
		record, err := e.study.Revise(revision)
		if err != nil {
			return nil, err
		}
		if record == nil {
			return s.startOver(e, studySpec)
		}
		if err := s.rebuild(e, record); err != nil {
			return nil, err
		}
		s.save(e)
		return e, nil
	})
}

func (s *studyService) ResumeStudy(ctx context.Context, request *jackpotv1.ResumeStudyRequest) (*jackpotv1.Study, error) {
	return s.answer(ctx, func() (*entry, error) {
		e, err := s.lookup(request.GetName())
		if err != nil || e.study == nil && e.record.GetFinalStatus().GetState() == jackpotv1.State_STATE_FINISHED {
			return e, err
		}
		if err := s.load(e); err != nil {
			return nil, err
		}
		if e.study.NeverWorked() {
			return s.startOver(e, e.record.GetSpec())
		}
		s.fleet.Resume(e.record.GetId())
		return e, nil
	})
}

func (s *studyService) StopStudy(ctx context.Context, request *jackpotv1.StopStudyRequest) (*jackpotv1.Study, error) {
	var stopping *entry
	for {
		var settled chan struct{}
		described, err := s.answer(ctx, func() (e *entry, err error) {
			if e, err = s.lookup(request.GetName()); err != nil {
				return nil, err
			}
			if stopping == nil && e.running() {
				stopping = e
				s.fleet.Stop(e.record.GetId(), s.offline)
			}
			if e == stopping && e.running() && !e.study.Open() { // Another client may have resumed it.
				settled = e.settled
			}
			return e, nil
		})
		if err != nil || settled == nil {
			return described, err
		}
		if err := s.pause(ctx, retryPeriod, settled); err != nil {
			return nil, err
		}
	}
}

func (s *studyService) DeleteStudy(ctx context.Context, request *jackpotv1.DeleteStudyRequest) (*jackpotv1.DeleteStudyResponse, error) {
	return &jackpotv1.DeleteStudyResponse{}, s.transact(ctx, func() error {
		e, err := s.lookup(request.GetName())
		if err == nil {
			s.remove(e)
			s.sweepFiles()
		}
		return err
	})
}
