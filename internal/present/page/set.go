package page

import (
	"fmt"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const instancesPerPage = 200

// instanceTable is one page of a set's instances, or all of them in a report.
type instanceTable struct {
	pager
	Rows []*jackpotv1.InstanceStatus
	// Known and Bound say which columns there are.
	Known, Bound bool
}

// showSet replaces the parts of a view that are about one best value.
func (v *studyView) showSet(number int) {
	table := &instanceTable{Rows: v.Status.GetInstances()}
	if v.Live {
		table.Rows, table.pager = paginate(table.Rows, instancesPerPage, number)
	}
	for _, instance := range table.Rows {
		table.Known, table.Bound = table.Known || instance.Known != nil, table.Bound || instance.Bound != nil
	}
	v.Instances, v.Arms.Set, v.Arms.Values = table, true, false

	set := v.Status.GetSet()
	v.Best = answer{Question: "Answered", Headline: fmt.Sprintf("%s of %s", wording.Count(int64(set.GetAnswered())), wording.Count(int64(set.GetInstances()))), Tone: "accent"}
	v.Best.say("%s", wording.Sentence(wording.SetProgress(set)))

	v.Leader = answer{Question: v.Leader.Question, Headline: "None", Tone: "faint"}
	if arms := wording.RankArms(v.Status); len(arms) > 0 && arms[0].GetWins() > 0 {
		v.Leader.Headline, v.Leader.Tone = clip(nameLength, arms[0].GetName()), ""
		v.Leader.say("It reached the best value on %s, and has had %s of the budget.",
			wording.Plural(int64(arms[0].GetWins()), "instance"), wording.Percent(arms[0].GetShare()))
		if len(arms) > 1 && arms[1].GetWins() == arms[0].GetWins() {
			v.Leader.say("%s has as many wins.", clip(nameLength, arms[1].GetName()))
		}
	}

	v.Outlook = answer{Question: "How far from the known values?", Headline: "Unknown", Tone: "faint", Lines: []string{"No instance has both a best and a known value."}}
	if gap := wording.MeanGap(set); gap != "" {
		v.Outlook.Headline, v.Outlook.Tone, v.Outlook.Lines = wording.Gap(set.GetMeanGapToKnown()), "", []string{wording.Sentence(gap)}
	}
}
