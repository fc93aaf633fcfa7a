package wording

import (
	"cmp"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Title is a study's name, or that of its set and its instance.
func Title(study *jackpotv1.Study) string {
	if study.GetInstance() != "" {
		return study.GetSet() + " / " + study.GetInstance()
	}
	return study.GetName()
}

// Limits is a clause on a study's budget, with a set's limits for each instance.
func Limits(status *jackpotv1.StudyStatus) string {
	switch whole, each := Budget(status.GetBudget()), Budget(status.GetSet().GetEach()); {
	case whole+each == "":
		return "no limit of its own"
	case each == "":
		return "budget " + whole
	case whole == "":
		return "budget " + each + " for each instance"
	default:
		return "budget " + whole + ", and " + each + " for each instance"
	}
}

// WithinSet returns an instance's study as its set sees it. Its own status describes only its last
// turn, which is no limit that a user has set.
func WithinSet(instance, set *jackpotv1.Study) *jackpotv1.Study {
	instance = proto.CloneOf(instance)
	status := instance.GetStatus()
	status.Budget, status.Progress = set.GetStatus().GetSet().GetEach(), nil
	for _, row := range set.GetStatus().GetInstances() {
		if row.GetName() != instance.GetInstance() || row.GetRunning() {
			continue
		}
		status.EndReason, status.Message = row.GetEndReason(), row.GetMessage()
		switch row.GetEndReason() {
		case jackpotv1.EndReason_END_REASON_UNSPECIFIED:
			status.State, status.Message = set.GetStatus().GetState(), "waiting for its next turn"
		case jackpotv1.EndReason_END_REASON_STOPPED:
			status.State = jackpotv1.State_STATE_STOPPED
		case jackpotv1.EndReason_END_REASON_FAILED:
			status.State = jackpotv1.State_STATE_FAILED
		default:
			status.State = jackpotv1.State_STATE_FINISHED
		}
	}
	return instance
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
	case best == nil:
		return BestCell(nil, instance.Unconfirmed)
	case !best.GetConfirmed():
		return Result(goal, best.GetValue()) + " (unconfirmed)"
	case instance.Unconfirmed != nil:
		return BestCell(&best.Value, instance.Unconfirmed)
	default:
		return Result(goal, best.GetValue())
	}
}
