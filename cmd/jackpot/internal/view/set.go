package view

import (
	"cmp"
	"slices"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

var instanceColumns = []terminal.Column{
	{Title: "instance", Shrinks: true}, {Title: "best", Right: true}, {Title: "known", Right: true}, {Title: "gap", Right: true},
	{Title: "bound", Right: true}, {Title: "pulls", Right: true}, {Title: "end"}, {Title: "by arm", Shrinks: true},
}

// instancesTable lists a set's instances. Where they pass the limit, those that run come first.
func instancesTable(style terminal.Style, status *jackpotv1.StudyStatus, limit int) string {
	instances := status.GetInstances()
	if len(instances) > limit {
		running := slices.DeleteFunc(slices.Clone(instances), func(instance *jackpotv1.InstanceStatus) bool { return !instance.GetRunning() })
		instances = append(running, slices.DeleteFunc(slices.Clone(instances), (*jackpotv1.InstanceStatus).GetRunning)...)[:limit]
	}
	rows := make([]row, len(instances))
	for i, instance := range instances {
		end := wording.InstanceEnd(instance)
		if instance.GetEndReason() == jackpotv1.EndReason_END_REASON_FAILED {
			end = style.Bad(end)
		}
		rows[i] = row{
			"instance": terminal.Line(instance.GetName()), "best": cmp.Or(wording.InstanceBest(status.GetGoal(), instance), "-"),
			"known": spell(instance.Known, spec.FormatValue), "gap": spell(instance.GapToKnown, wording.Gap), "bound": spell(instance.Bound, spec.FormatValue),
			"pulls": wording.Count(instance.GetPulls()), "end": end, "by arm": terminal.Line(instance.GetBest().GetArm()),
		}
	}
	return table(style, instanceColumns, rows) + more(style, int(status.GetSet().GetInstances())-len(rows), "more instance")
}

func setLines(style terminal.Style, set *jackpotv1.SetStatus) string {
	return sentences(style, style.Bold(wording.SetProgress(set)), wording.MeanGap(set))
}
