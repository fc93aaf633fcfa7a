package page_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/present/page"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

// history describes a study for the real study core to run.
type history struct {
	spec  *jackpotv1.StudySpec
	pulls int64
	// value gives NaN for no solution.
	value   func(arm int, random *rand.Rand) float64
	seconds float32
	// failure, where set, makes every pull an error.
	failure *jackpotv1.Notice
}

func specOf(goal jackpotv1.Goal, arms ...*jackpotv1.Arm) *jackpotv1.StudySpec {
	for _, arm := range arms {
		arm.Command = "solve {seed}"
	}
	return &jackpotv1.StudySpec{Goal: goal, Budget: &jackpotv1.Budget{ComputeSeconds: 1e8}, Arms: arms}
}

func gridOf(name string, sizes ...int) *jackpotv1.Arm {
	arm := &jackpotv1.Arm{Name: name}
	for key, size := range sizes {
		axis := &jackpotv1.Axis{Key: string(rune('a' + key))}
		for value := range size {
			axis.Values = append(axis.Values, strconv.Itoa(value))
		}
		arm.Grid = append(arm.Grid, axis)
	}
	return arm
}

func (h history) run(t rapid.TB) (*jackpotv1.Study, *jackpotv1.Charts) {
	t.Helper()
	record, err := study.NewRecord(1, "cut", h.spec, 1)
	must.Succeed(t, err)
	core, err := study.New(study.Config{Record: record, Summarize: true})
	must.Succeed(t, err)
	worker, random, now := &study.Worker{ID: 1, Name: "node", Slots: 1}, rand.New(rand.NewPCG(1, 2)), 0.0
	core.Begin(now)
	core.Review(now, []*study.Worker{worker})
	for core.Pulls() < h.pulls {
		lease := core.Grant(now, study.Offer{Worker: worker, FleetSlots: 1, MaxPulls: int(h.pulls - core.Pulls())})
		if lease == nil {
			break
		}
		now += float64(lease.Count) * float64(h.seconds)
		_, err := core.Report(now, worker, lease, h.report(lease, random), "hash")
		must.Succeed(t, err)
		core.TakeEvents()
	}
	return &jackpotv1.Study{Name: "cut", Status: core.Status()}, core.Charts()
}

func (h history) report(lease *study.Lease, random *rand.Rand) *jackpotv1.Report {
	report := &jackpotv1.Report{}
	for range lease.Count {
		outcome, value := jackpotv1.Outcome_OUTCOME_ERROR, math.NaN()
		if h.failure == nil {
			outcome, value = jackpotv1.Outcome_OUTCOME_OK, h.value(lease.Arm, random)
		}
		report.Outcomes, report.Values, report.Seconds = append(report.Outcomes, outcome), append(report.Values, value), append(report.Seconds, h.seconds)
	}
	if f := h.failure; f != nil {
		report.Notices = []*jackpotv1.Notice{{Kind: jackpotv1.NoticeKind_NOTICE_KIND_ERROR, Text: f.GetText(), Command: f.GetCommand(), Output: f.GetOutput()}}
	}
	return report
}

func (h history) page(t rapid.TB) string {
	t.Helper()
	var report bytes.Buffer
	described, charts := h.run(t)
	must.Succeed(t, page.Report(&report, described, charts, noon))
	return report.String()
}

// textOf is what the element of an id reads, with single spaces. It is empty where there is none.
func textOf(t rapid.TB, source, id string) string {
	t.Helper()
	root, err := html.Parse(strings.NewReader(source))
	must.Succeed(t, err)
	var words []string
	for element := range root.Descendants() {
		if !slices.Contains(element.Attr, html.Attribute{Key: "id", Val: id}) {
			continue
		}
		for node := range element.Descendants() {
			if node.Type == html.TextNode {
				words = append(words, strings.Fields(node.Data)...)
			}
		}
	}
	return strings.Join(words, " ")
}
