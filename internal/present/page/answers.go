package page

import (
	"cmp"
	"fmt"
	"math"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// answer is a card at the top of a study's page: a question, a few large words, and sentences.
type answer struct {
	Question, Headline string
	// Tone is the class that colours the headline: good, warn, bad, faint or none.
	Tone  string
	Lines []string
	// Caveat is a last sentence, which stands out.
	Caveat string
}

// Size is the CSS class for the headline's font, which is smaller for a longer one.
func (a answer) Size() string {
	switch length := len([]rune(a.Headline)); {
	case length > 20:
		return "small"
	case length > 13:
		return "medium"
	default:
		return "large"
	}
}

func (a *answer) say(format string, args ...any) {
	a.Lines = append(a.Lines, fmt.Sprintf(format, args...))
}

// nameLength is how much of an arm's name a sentence quotes.
const nameLength = 60

func bestAnswer(status *jackpotv1.StudyStatus) answer {
	a := answer{Question: "Best so far", Caveat: wording.Caveat(status)}
	if !running(status) {
		a.Question = "Best"
	}
	best := status.GetBest()
	a.Headline, a.Tone = wording.Result(status.GetGoal(), best.GetValue()), "accent"
	switch {
	case best == nil:
		a.Headline, a.Tone = "None", "faint"
		a.say("%s", wording.Sentence(wording.NoBest(status)))
	case wording.IsStart(best):
		a.say("This is the start solution.")
	default:
		a.say("Found by %s after %s, with seed %d.", clip(nameLength, best.GetArm()), wording.Duration(best.GetElapsedSeconds()), best.GetSeed())
	}
	if steps := status.GetImprovements(); len(steps) > 1 {
		before := steps[len(steps)-2].GetValue()
		a.say("It beat %s by %s.", spec.FormatValue(before), wording.Rounded(math.Abs(before-best.GetValue()), 3))
	}
	if steps := status.GetImprovements(); len(steps) > 0 {
		if since := status.GetPulls() - steps[len(steps)-1].GetPulls(); since > 0 {
			a.say("Unbeaten for %s.", wording.Plural(since, "pull"))
		}
	}
	if bound := wording.Bound(status); bound != "" {
		a.say("%s", wording.Sentence(bound))
	}
	return a
}

func healthAnswer(status *jackpotv1.StudyStatus) answer {
	a := answer{Question: "Is anything broken?", Headline: "No errors", Tone: "good"}
	var failing, aside int64
	for _, arm := range status.GetArms() {
		failing += min(arm.GetCounts().GetError(), 1)
		if arm.GetSetAside() != "" {
			aside++
		}
	}
	counts, notices := status.GetCounts(), wording.ErrorsFirst(status.GetNotices())
	// Changing an arm clears its notices, but its errors stay in the history.
	broken := len(notices) > 0 && notices[0].GetKind() != jackpotv1.NoticeKind_NOTICE_KIND_HINT
	switch {
	case broken && counts.GetError() > 0:
		a.Headline, a.Tone = wording.Plural(counts.GetError(), "error"), "bad"
		a.say("%s of pulls failed, in %s of %s.", shareOfPulls(status, counts.GetError()), wording.Count(failing), wording.Plural(int64(len(status.GetArms())), "arm"))
	case len(notices) > 0:
		a.Headline, a.Tone = wording.Plural(int64(len(notices)), "notice"), "warn"
	case counts.GetError() > 0:
		a.Headline = "No errors now"
	case status.GetPulls()+counts.GetInterrupted() == 0 && len(status.GetRunning()) == 0:
		a.Headline, a.Tone = "No pulls yet", "faint"
	}
	if broken {
		const quoted = 160
		a.Caveat = clip(quoted, cmp.Or(wording.ErrorLine(notices[0].GetOutput()), wording.Printable(notices[0].GetText())))
	} else if counts.GetError() > 0 {
		a.say("%s failed earlier.", wording.Plural(counts.GetError(), "pull"))
	}
	if aside > 0 {
		a.say("%s set aside.", wording.Plural(aside, "arm"))
	}
	a.sayOutcomes(status)
	return a
}

func (a *answer) sayOutcomes(status *jackpotv1.StudyStatus) {
	counts := status.GetCounts()
	if counts.GetNoSolution() > 0 {
		a.say("%s of pulls ran properly and found no solution.", shareOfPulls(status, counts.GetNoSolution()))
	}
	if counts.GetStopped() > 0 {
		a.say("The policy stopped %s of pulls, to start others.", shareOfPulls(status, counts.GetStopped()))
	}
	if counts.GetOk() > 0 && counts.GetOk() == status.GetPulls() && wording.HasValues(status.GetGoal()) {
		a.say("Every finished pull gave a value.")
	}
}

func shareOfPulls(status *jackpotv1.StudyStatus, pulls int64) string {
	return wording.Percent(float64(pulls) / float64(status.GetPulls()))
}

func outlookAnswer(status *jackpotv1.StudyStatus) answer {
	a := answer{Question: "Is more compute worth it?", Lines: wording.Verdict(status)}
	switch forecast, reason := status.GetForecast(), status.GetEndReason(); {
	case reason == jackpotv1.EndReason_END_REASON_PROVED || reason == jackpotv1.EndReason_END_REASON_INFEASIBLE ||
		status.GetBest() != nil && !wording.HasValues(status.GetGoal()):
		a.Headline = "No"
		if len(a.Lines) == 0 {
			a.say("A solver has settled the question.")
		}
	case !wording.HasValues(status.GetGoal()):
		a.Headline, a.Tone = "Unknown", "faint"
		a.say("The study ends at the first answer.")
	case status.GetBest() == nil:
		a.Headline, a.Tone = "Unknown", "faint"
		a.say("A forecast needs a solution.")
	case forecast == nil || forecast.GetUnknown() != "":
		a.Headline, a.Tone = "Unknown", "faint"
	default:
		a.Headline = wording.Percent(forecast.GetChance()) + " chance"
	}
	return a
}
