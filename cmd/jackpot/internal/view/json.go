package view

import (
	"encoding/json"
	"io"
	"math"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Object is a JSON object. Protobuf's own JSON is not used, since it quotes 64-bit numbers, leaves
// out zeros and spells enums as constants.
type Object = map[string]any

// WriteJSON writes an object on one line.
func WriteJSON(w io.Writer, object Object) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(object)
}

// StudyJSON is the object that --json prints for a study. Scripts rely on its names.
func StudyJSON(study *jackpotv1.Study) Object {
	status := wording.Shown(study.GetStatus())
	object := briefJSON(study)
	object["arms"] = objects(status.GetArms(), armJSON)
	object["improvements"] = objects(status.GetImprovements(), improvementJSON)
	object["runners_up"] = objects(status.GetRunnersUp(), func(pull *jackpotv1.Best) Object { return BestJSON(status.GetGoal(), pull) })
	object["running"], object["omitted_running"] = objects(status.GetRunning(), runningJSON), status.GetOmittedRunning()
	if status.GetSet() != nil {
		addSetJSON(object, status)
	}
	if study.GetInstance() != "" {
		object["name"], object["instance"] = study.GetSet(), study.GetInstance()
	}
	if fault := study.GetStoreFault(); fault != nil {
		object["store_fault"] = Object{"cause": fault.GetCause(), "permanent": fault.GetPermanent()}
	}
	object["notices"] = objects(status.GetNotices(), noticeJSON)
	object["forecast"] = forecastJSON(status)
	object["even_split_factor"] = optional(status.EvenSplitFactor)
	if advice := status.GetRecommendation(); advice != nil {
		object["recommendation"] = Object{
			"arm": advice.GetArm(), "mean": number(advice.GetMean()),
			"low": number(advice.GetLow()), "high": number(advice.GetHigh()), "certified": advice.GetCertified(),
		}
	}
	return object
}

// addSetJSON adds a set's instances, and the arms' results over them.
func addSetJSON(object Object, status *jackpotv1.StudyStatus) {
	set := status.GetSet()
	object["set"] = Object{
		"instances": set.GetInstances(), "started": set.GetStarted(), "running": set.GetRunning(), "answered": set.GetAnswered(),
		"proved": set.GetProved(), "failed": set.GetFailed(), "mean_gap_to_known": optional(set.MeanGapToKnown), "compared": set.GetCompared(),
	}
	object["instances"] = objects(status.GetInstances(), func(instance *jackpotv1.InstanceStatus) Object {
		var unconfirmed Object
		if instance.Unconfirmed != nil {
			unconfirmed = Object{"value": instance.GetUnconfirmed()}
		}
		return Object{
			"name": instance.GetName(), "end_reason": wording.EndReason(instance.GetEndReason()), "message": instance.GetMessage(),
			"running": instance.GetRunning(), "best": BestJSON(status.GetGoal(), instance.GetBest()), "unconfirmed": unconfirmed,
			"known": optional(instance.Known), "gap_to_known": optional(instance.GapToKnown), "bound": optional(instance.Bound), "gap": optional(instance.Gap),
			"pulls": instance.GetPulls(), "outcomes": countsJSON(instance.GetCounts()), "compute_seconds": instance.GetComputeSeconds(),
		}
	})
	object["arms"] = objects(status.GetArms(), func(arm *jackpotv1.ArmStatus) Object {
		object := armJSON(arm)
		object["instances"], object["wins"], object["mean_gap"] = arm.GetInstances(), arm.GetWins(), optional(arm.MeanGap)
		return object
	})
}

// StudiesJSON lists studies, without what ListStudies leaves out.
func StudiesJSON(studies []*jackpotv1.Study) Object {
	return Object{"studies": objects(studies, briefJSON)}
}

// WorkersJSON lists workers.
func WorkersJSON(workers []*jackpotv1.WorkerStatus) Object {
	return Object{"workers": objects(workers, func(worker *jackpotv1.WorkerStatus) Object {
		return Object{
			"name": worker.GetName(), "labels": append([]string{}, worker.GetLabels()...),
			"slots": worker.GetSlots(), "busy_slots": worker.GetBusySlots(),
			"pulls": worker.GetPulls(), "errors": worker.GetErrors(), "last_error": worker.GetLastError(),
			"compute_seconds": worker.GetComputeSeconds(), "attached_seconds": worker.GetAttachedSeconds(),
			"seconds_left": optional(worker.SecondsLeft),
		}
	})}
}

// BestJSON describes the best pull. It is null where there is none.
func BestJSON(goal jackpotv1.Goal, best *jackpotv1.Best) Object {
	if best == nil {
		return nil
	}
	params := best.GetDefinition().GetParams()
	if params == nil {
		params = map[string]string{}
	}
	object := Object{
		"value": best.GetValue(), "arm": best.GetArm(), "seed": best.GetSeed(), "params": params, "confirmed": best.GetConfirmed(),
		"worker": best.GetWorker(), "elapsed_seconds": best.GetElapsedSeconds(), "solution_sha256": best.GetSolutionSha256(),
	}
	if !wording.HasValues(goal) {
		object["value"] = nil
	}
	if wording.IsStart(best) {
		object["seed"] = nil
	}
	return object
}

func unconfirmedJSON(status *jackpotv1.StudyStatus) Object {
	object := BestJSON(status.GetGoal(), status.GetUnconfirmed().GetPull())
	if object != nil {
		object["advice"] = status.GetUnconfirmed().GetAdvice()
	}
	return object
}

func runningJSON(pull *jackpotv1.RunningPull) Object {
	curve := pull.GetCurve()
	return Object{
		"arm": pull.GetArm(), "instance": pull.GetInstance(), "seed": pull.GetSeed(), "worker": pull.GetWorker(),
		"seconds": pull.GetSeconds(), "value": optional(pull.Value),
		"curve": Object{"seconds": append([]float32{}, curve.GetSeconds()...), "values": append([]float64{}, curve.GetValues()...)},
	}
}

func briefJSON(study *jackpotv1.Study) Object {
	status := study.GetStatus()
	return Object{
		"name": study.GetName(), "state": wording.State(status.GetState()),
		"end_reason": wording.EndReason(status.GetEndReason()), "message": status.GetMessage(),
		"goal": wording.Goal(status.GetGoal()), "policy": status.GetPolicy(), "seed": status.GetSeed(),
		"pulls": status.GetPulls(), "pending_pulls": status.GetPendingPulls(), "outcomes": countsJSON(status.GetCounts()),
		"compute_seconds": status.GetComputeSeconds(), "elapsed_seconds": status.GetElapsedSeconds(),
		"progress": optional(status.Progress), "workers": status.GetWorkers(),
		"best": BestJSON(status.GetGoal(), status.GetBest()), "unconfirmed": unconfirmedJSON(status),
		"bound": optional(status.Bound), "gap": optional(status.Gap),
	}
}

func countsJSON(counts *jackpotv1.Counts) Object {
	return Object{
		"ok": counts.GetOk(), "no_solution": counts.GetNoSolution(),
		"error": counts.GetError(), "interrupted": counts.GetInterrupted(), "stopped": counts.GetStopped(),
	}
}

func armJSON(arm *jackpotv1.ArmStatus) Object {
	var expected Object
	if estimate := arm.GetExpectedBest(); estimate != nil {
		expected = Object{"value": number(estimate.GetValue()), "low": number(estimate.GetLow()), "high": number(estimate.GetHigh())}
	}
	return Object{
		"name": arm.GetName(), "family": arm.GetFamily(), "pulls": arm.GetPulls(), "outcomes": countsJSON(arm.GetCounts()),
		"compute_seconds": arm.GetComputeSeconds(), "share": number(arm.GetShare()),
		"best": optional(arm.Best), "unconfirmed": optional(arm.Unconfirmed), "median": optional(arm.Median), "expected_best": expected,
		"improvements": arm.GetImprovements(), "set_aside": arm.GetSetAside(),
	}
}

func improvementJSON(step *jackpotv1.Improvement) Object {
	return Object{
		"value": step.GetValue(), "arm": step.GetArm(), "pulls": step.GetPulls(),
		"compute_seconds": step.GetComputeSeconds(), "elapsed_seconds": step.GetElapsedSeconds(),
	}
}

func noticeJSON(notice *jackpotv1.Notice) Object {
	return Object{
		"kind": wording.NoticeKind(notice.GetKind()), "arm": notice.GetArm(), "instance": notice.GetInstance(), "worker": notice.GetWorker(),
		"text": notice.GetText(), "command": notice.GetCommand(), "output": notice.GetOutput(),
	}
}

func forecastJSON(status *jackpotv1.StudyStatus) Object {
	forecast := status.GetForecast()
	if forecast == nil {
		return nil
	}
	if forecast.GetUnknown() != "" {
		return Object{"unknown": forecast.GetUnknown()}
	}
	unit := "compute_seconds"
	if status.GetCostIsPulls() {
		unit = "pulls"
	}
	return Object{
		unit: number(forecast.GetCost()), "chance": number(forecast.GetChance()), "gain": number(forecast.GetGain()),
		"gain_low": number(forecast.GetGainLow()), "gain_high": number(forecast.GetGainHigh()),
	}
}

// objects is never nil, so that an empty list is [] and not null.
func objects[T any](items []T, convert func(T) Object) []Object {
	list := make([]Object, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return list
}

// number is null for what JSON cannot spell, such as the end of an unbounded interval.
func number(x float64) any {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return x
}

func optional(x *float64) any {
	if x == nil {
		return nil
	}
	return number(*x)
}
