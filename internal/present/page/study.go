package page

import (
	"time"

	"github.com/jackpot-search/jackpot/internal/present/chart"
	"github.com/jackpot-search/jackpot/internal/present/repeat"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	mostNotices = 30
	mostRunning = 16
	mostKept    = 20
	// armsPerSecond slows the updates of a study whose status is costly to gather.
	armsPerSecond = 2500
)

// studyView is what study.html shows.
type studyView struct {
	frame
	Name string
	// Set and Instance are set for one instance of a set.
	Set, Instance string
	Status        *jackpotv1.StudyStatus
	Charts        *jackpotv1.Charts

	// Date is set for a report, and TimeLeft for a live page.
	Date string
	// Commands run the best pull again.
	Commands                      string
	TimeLeft                      string
	Best, Leader, Health, Outlook answer

	Progress, Split *chart.Plot
	Forecast        []*chart.Plot
	Legend          []legendEntry
	Arms            armTable
	Axes            []axisView

	Instances      *instanceTable
	Running        []runningRow
	OmittedRunning int

	Kept        []keptRow
	OmittedKept int

	Notices        []*jackpotv1.Notice
	OmittedNotices int
}

type runningRow struct {
	*jackpotv1.RunningPull
	Colour string
}

type keptRow struct {
	*jackpotv1.Best
	Rank   int
	Colour string
}

// newStudyView makes a report of the given moment, or a live page for the zero time.
func newStudyView(study *jackpotv1.Study, charts *jackpotv1.Charts, at time.Time, number int) *studyView {
	status, live := wording.Shown(study.GetStatus()), at.IsZero()
	if !wording.HasValues(status.GetGoal()) {
		charts = &jackpotv1.Charts{Split: charts.GetSplit()}
	}
	palette := newPalette(status, charts.GetSplit())
	view := &studyView{
		frame: frame{Title: wording.Title(study), Live: live}, Name: study.GetName(), Set: study.GetSet(), Instance: study.GetInstance(),
		Status: status, Charts: charts,
		Best: bestAnswer(status), Leader: leaderAnswer(status, charts), Health: healthAnswer(status), Outlook: outlookAnswer(status),
		Progress: chart.Progress(status, palette),
		Split:    chart.Split(status, charts.GetSplit(), palette),
		Forecast: chart.Forecast(status, charts.GetForecasts()),
		Legend:   legendOf(charts.GetSplit(), palette),
		Arms:     newArmTable(status, charts, palette),
		Axes:     axesOf(status, charts),
	}
	if best := status.GetBest(); best != nil {
		view.Title = wording.Headline(status) + " · " + view.Title
		view.Commands, _ = repeat.Commands(study, best) // A command that has run is valid.
	}
	if running(status) {
		view.WaitSeconds = 1 + (len(status.GetArms())+len(status.GetInstances()))/armsPerSecond
	}
	if live {
		view.TimeLeft, _ = wording.TimeLeft(status)
	} else {
		view.Date = at.Format("2006-01-02 15:04:05 MST")
	}
	pulls, omitted := head(status.GetRunning(), mostRunning)
	for _, pull := range pulls {
		view.Running = append(view.Running, runningRow{pull, palette(pull.GetArm())})
	}
	view.OmittedRunning = omitted + int(status.GetOmittedRunning())
	if len(status.GetRunnersUp()) > 0 {
		var kept []*jackpotv1.Best
		kept, view.OmittedKept = head(wording.Kept(status), mostKept)
		for i, pull := range kept {
			view.Kept = append(view.Kept, keptRow{pull, i + 1, palette(pull.GetArm())})
		}
	}
	view.Notices, view.OmittedNotices = head(wording.ErrorsFirst(status.GetNotices()), mostNotices)
	if status.GetSet() != nil {
		view.showSet(number)
	}
	return view
}

// HasAnswer reports whether there is a solution, or a proof's output, to download.
func (v *studyView) HasAnswer() bool {
	return v.Status.GetBest() != nil || v.Status.GetAnswerSha256() != ""
}

// Arguments name the study on a command line.
func (v *studyView) Arguments() string {
	if v.Instance != "" {
		return spec.Quote(v.Set, "--instance", v.Instance)
	}
	return spec.Quote(v.Name)
}

func running(status *jackpotv1.StudyStatus) bool {
	return status.GetState() == jackpotv1.State_STATE_RUNNING
}
