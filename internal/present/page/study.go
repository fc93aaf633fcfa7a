package page

import (
	"cmp"
	"slices"

	"github.com/jackpot-search/jackpot/internal/present/chart"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	mostNotices = 30
	// armsPerSecond slows the updates of a study whose status is costly to gather.
	armsPerSecond = 2500
)

// studyView is what study.html shows.
type studyView struct {
	frame
	Name   string
	Status *jackpotv1.StudyStatus
	Charts *jackpotv1.Charts

	TimeLeft                      string
	Best, Leader, Health, Outlook answer

	Progress, Split *chart.Plot
	Forecast        []*chart.Plot
	Legend          []legendEntry
	Arms            armTable
	Axes            []axisView

	Notices        []*jackpotv1.Notice
	OmittedNotices int
}

func newStudyView(study *jackpotv1.Study, charts *jackpotv1.Charts, live bool) *studyView {
	status := study.GetStatus()
	palette := newPalette(status, charts.GetSplit())
	view := &studyView{
		frame: frame{Title: study.GetName(), Live: live}, Name: study.GetName(), Status: status, Charts: charts,
		Best: bestAnswer(status), Leader: leaderAnswer(status, charts), Health: healthAnswer(status), Outlook: outlookAnswer(status),
		Progress: chart.Progress(status, palette),
		Split:    chart.Split(status, charts.GetSplit(), palette),
		Forecast: chart.Forecast(status, charts.GetForecasts()),
		Legend:   legendOf(charts.GetSplit(), palette),
		Arms:     newArmTable(status, charts, palette),
		Axes:     axesOf(status, charts),
	}
	if best := status.GetBest(); best != nil {
		view.Title = chart.Value(best.GetValue()) + " · " + view.Title
	}
	if running(status) {
		view.WaitSeconds = 1 + len(status.GetArms())/armsPerSecond
	}
	view.TimeLeft, _ = wording.TimeLeft(status)
	view.Notices, view.OmittedNotices = head(errorsFirst(status.GetNotices()), mostNotices)
	return view
}

// HasAnswer reports whether there is a solution, or a proof's output, to download.
func (v *studyView) HasAnswer() bool {
	return v.Status.GetBest() != nil || v.Status.GetAnswerSha256() != ""
}

func running(status *jackpotv1.StudyStatus) bool {
	return status.GetState() == jackpotv1.State_STATE_RUNNING
}

func errorsFirst(notices []*jackpotv1.Notice) []*jackpotv1.Notice {
	urgency := map[jackpotv1.NoticeKind]int{jackpotv1.NoticeKind_NOTICE_KIND_ERROR: 2, jackpotv1.NoticeKind_NOTICE_KIND_WORKER: 1}
	return slices.SortedStableFunc(slices.Values(notices), func(a, b *jackpotv1.Notice) int {
		return cmp.Compare(urgency[b.GetKind()], urgency[a.GetKind()])
	})
}
