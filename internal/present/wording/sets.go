package wording

import (
	"cmp"
	"fmt"
	"strings"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Title is a study's name, or that of its set and its instance.
func Title(study *jackpotv1.Study) string {
	if study.GetInstance() != "" {
		return study.GetSet() + " / " + study.GetInstance()
	}
	return study.GetName()
}

// Limits is Budget with a set's limits for each instance.
func Limits(status *jackpotv1.StudyStatus) string {
	whole, each := Budget(status.GetBudget()), Budget(status.GetSet().GetEach())
	switch {
	case each == unlimited:
		return whole
	case whole == unlimited:
		return each + " for each instance"
	default:
		return whole + ", and " + each + " for each instance"
	}
}

// SetProgress is a clause on how many of a set's instances are answered, proved, failed and yet to start.
func SetProgress(set *jackpotv1.SetStatus) string {
	parts := []string{fmt.Sprintf("%s of %s answered", Count(int64(set.GetAnswered())), Plural(int64(set.GetInstances()), "instance"))}
	add := func(count int32, what string) {
		if count > 0 {
			parts = append(parts, Count(int64(count))+" "+what)
		}
	}
	add(set.GetProved(), "proved")
	add(set.GetFailed(), "failed")
	add(set.GetInstances()-set.GetStarted(), "not started")
	return strings.Join(parts, ", ")
}

// MeanGap is a clause on how a set compares with its known values, or empty without any.
func MeanGap(set *jackpotv1.SetStatus) string {
	if set.GetCompared() == 0 {
		return ""
	}
	return fmt.Sprintf("mean gap to the known values %s, over %s", Gap(set.GetMeanGapToKnown()), Plural(int64(set.GetCompared()), "instance"))
}

// InstanceEnd is a word or two on how an instance ended, or on what it does.
func InstanceEnd(instance *jackpotv1.InstanceStatus) string {
	if instance.GetRunning() {
		return "running"
	}
	if instance.GetStudy() == "" && instance.GetEndReason() != jackpotv1.EndReason_END_REASON_FAILED {
		return "not started"
	}
	return cmp.Or(EndReason(instance.GetEndReason()), "waiting")
}

// InstanceBest spells an instance's result, or is empty without one.
func InstanceBest(goal jackpotv1.Goal, instance *jackpotv1.InstanceStatus) string {
	switch best := instance.GetBest(); {
	case best.GetConfirmed():
		return Result(goal, best.GetValue())
	case best != nil:
		return Result(goal, best.GetValue()) + " (unconfirmed)"
	case instance.Unconfirmed != nil:
		return "none (" + Result(goal, instance.GetUnconfirmed()) + " unconfirmed)"
	default:
		return ""
	}
}
