package server

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/jackpot-search/jackpot/internal/simulate"
	"github.com/jackpot-search/jackpot/internal/spec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

// learn copies into a new study's record what the studies and exports of its learn_from have shown.
func (c *coordinator) learn(ctx context.Context, record *storev1.Study, next submission) error {
	if len(next.spec.GetLearnFrom()) == 0 {
		return nil
	}
	lessons, err := study.NewLessons(record)
	if err != nil {
		return err
	}
	for i, source := range next.spec.GetLearnFrom() {
		if export := source.GetExport(); export != nil {
			err = c.learnFromExport(lessons, export, next)
		} else {
			err = c.learnFromStudy(ctx, lessons, source.GetStudy(), next.name)
		}
		if err != nil {
			return &spec.FieldError{Field: fmt.Sprintf("learn_from[%d]", i), Err: err}
		}
	}
	return nil
}

func (c *coordinator) learnFromStudy(ctx context.Context, lessons *study.Lessons, name, learner string) error {
	c.mu.Lock()
	e := c.byName[name]
	c.mu.Unlock()
	switch {
	case e == nil && name == learner: // A portfolio that runs each night with --fresh has a first night.
		return nil
	case e == nil:
		return fmt.Errorf("there is no study or export file %q", name)
	}
	if err := c.stored(ctx); err != nil {
		return err
	}
	earlier, err := c.store.Study(e.id)
	if err != nil {
		return err
	}
	return lessons.AddStudy(earlier, c.store.Log(e.id, 0))
}

func (c *coordinator) learnFromExport(lessons *study.Lessons, export *jackpotv1.File, next submission) error {
	content, inline := next.inline[export.GetSha256()]
	var file io.Reader = bytes.NewReader(content)
	if !inline {
		reader, writer := io.Pipe()
		defer reader.Close()
		go func() {
			writer.CloseWithError(c.readFile(func() (string, error) { return export.GetSha256(), nil }, func(chunk []byte) error {
				_, err := writer.Write(chunk)
				return err
			}))
		}()
		file = reader
	}
	traces, err := simulate.ReadSet(file, next.spec.GetGoal())
	if err != nil {
		return fmt.Errorf("%s: %w", export.GetPath(), err)
	}
	for _, trace := range traces {
		lessons.AddInstance(func(observe func(arm string, payoffs, costs []float64)) {
			for _, arm := range trace.Arms {
				payoffs, costs := make([]float64, len(arm.Pulls)), make([]float64, len(arm.Pulls))
				for i, pull := range arm.Pulls {
					payoffs[i], costs[i] = pull.Payoff, max(float64(pull.Seconds), 1e-9)
				}
				observe(arm.Name, payoffs, costs)
			}
		})
	}
	return nil
}
