package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// handle acts on one message of the coordinator. It waits for nothing.
func (w *worker) handle(response *jackpotv1.WorkResponse) {
	for _, brief := range response.GetStudies() {
		w.studies.learn(brief)
	}
	for _, lease := range response.GetLeases() {
		if !w.held.open(lease.GetId()) {
			continue
		}
		if err := w.accept(lease); err != nil {
			w.report(lease, &pull.Results{Report: &jackpotv1.Report{}}, err)
		}
	}
	for _, id := range response.GetAcknowledged() {
		w.held.acknowledge(id)
	}
	if cancelled := response.GetCancelled(); len(cancelled) > 0 {
		w.queue.cancel(cancelled)
	}
	for _, id := range response.GetForget() {
		w.studies.forget(id)
	}
	for _, id := range response.GetStopped() {
		w.queue.stop(id)
	}
}

func (w *worker) accept(lease *jackpotv1.Lease) error {
	lease.Seeds = lease.GetSeeds()[:min(len(lease.GetSeeds()), maxReportPulls)]
	job, err := w.studies.newJob(lease)
	if err != nil {
		return err
	}
	job.slots = spec.Slots(job.arm.definition)
	if job.slots > w.Slots {
		w.studies.finish(job)
		return &pull.Refusal{Cause: fmt.Errorf("the arm takes %d slots, and this worker has %d", job.slots, w.Slots)}
	}
	w.queue.add(job)
	return nil
}

// work takes a job from its start to its report. It frees the slots before it cleans up.
func (w *worker) work(ctx context.Context, job *job, vacate func()) {
	inTime := w.fitIntoTimeLeft(job)
	results := pull.NewResults(job.arm.study.brief.GetGoal(), job.lease)
	job.startedAt = time.Now()
	job.results.Store(results)
	var err error
	if inTime && ctx.Err() == nil {
		losses := w.losses.Load()
		if err = w.runPulls(ctx, job, results); (err != nil || results.Failed()) && w.lostFilesSince(losses, job) {
			results.ReturnFailure()
			err = nil
		}
	}
	if ctx.Err() != nil || errors.Is(err, errLeaseGone) {
		err = nil
	}
	w.report(job.lease, results, err)
	vacate()
	w.studies.finish(job)
}

// fitIntoTimeLeft cuts a lease's allowance so that no pull starts whose timeout outlasts the
// worker, and reports whether the first may. The coordinator cannot know how long a lease waits.
func (w *worker) fitIntoTimeLeft(job *job) bool {
	if w.stopAt.IsZero() {
		return true
	}
	lastStart := time.Until(w.stopAt).Seconds() - job.arm.definition.GetTimeoutSeconds()
	job.lease.AllowanceSeconds = min(job.lease.GetAllowanceSeconds(), lastStart)
	return lastStart >= 0
}

func (w *worker) runPulls(ctx context.Context, job *job, results *pull.Results) error {
	batch := pull.Batch{Seeds: job.lease.GetSeeds(), Chosen: job.lease.GetChosen()}
	if job.incumbent != nil {
		if err := job.incumbent.fetch(ctx); err != nil {
			return err
		}
		batch.Given = &pull.Incumbent{Value: job.lease.GetGiven().GetValue(), Path: job.incumbent.path()}
	}
	study := job.arm.study
	inputs, err := study.fetchInputs(ctx)
	if err != nil {
		return err
	}
	task := pull.Task{Study: study.serial, Arm: job.arm.definition, Goal: study.brief.GetGoal(), Inputs: inputs, Scratch: w.scratch.path}
	return w.runners.Run(ctx, task, batch, results)
}

// lostFilesSince reports whether a cleaner of temporary files explains a job's failure, and sees to
// it that the next job has what it needs.
func (w *worker) lostFilesSince(losses int64, job *job) bool {
	restored, err := w.scratch.restore()
	w.warnIf(err, "cannot make the scratch directory again")
	study := job.arm.study
	if lost := slices.ContainsFunc(study.inputs, (*cachedFile).isLost); lost || restored || job.incumbent.isLost() {
		w.Log.Warn("something removed the worker's files; fetching them again", "scratch", w.scratch.path)
		study.fetched.Store(nil)
		w.runners.Forget(study.serial)
		w.losses.Add(1)
	}
	return err == nil && w.losses.Load() != losses
}

func (w *worker) report(lease *jackpotv1.Lease, results *pull.Results, err error) {
	report := newReport(lease.GetId(), results, err)
	if refusal := report.message.GetRefusal(); refusal != "" && w.lastRefusal.Swap(refusal) != refusal {
		w.Log.Warn("cannot start an arm", "cause", refusal)
	}
	if trouble := report.message.GetTrouble(); trouble != "" {
		w.Log.Warn("cannot run pulls just now", "cause", trouble)
	}
	w.held.finish(report)
}
