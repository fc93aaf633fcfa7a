package page

import (
	"fmt"
	"math"

	"github.com/jackpot-search/jackpot/internal/present/chart"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// answer is a card at the top of a study's page: a question, a few large words, and sentences.
type answer struct {
	Question, Headline string
	// Tone is the class that colours the headline: good, warn, bad, faint or none.
	Tone  string
	Lines []string
}

// Size is the class that lets a long headline fit.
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
	a := answer{Question: "Best so far"}
	best := status.GetBest()
	if best == nil {
		a.Headline, a.Tone = "None", "faint"
		a.say("%s", sentence(wording.NoBest(status)))
		return a
	}
	a.Headline, a.Tone = chart.Value(best.GetValue()), "accent"
	finder := ""
	if status.GetRecommendation() != nil { // The next card then names another arm.
		finder = " by " + clip(nameLength, best.GetArm())
	}
	a.say("Found%s after %s, with seed %d.", finder, wording.Duration(best.GetElapsedSeconds()), best.GetSeed())
	if steps := status.GetImprovements(); len(steps) > 1 {
		before := steps[len(steps)-2].GetValue()
		a.say("It beat %s by %s.", chart.Value(before), wording.Rounded(math.Abs(before-best.GetValue()), 3))
	}
	if steps := status.GetImprovements(); len(steps) > 0 {
		if since := status.GetPulls() - steps[len(steps)-1].GetPulls(); since > 0 {
			a.say("Unbeaten for %s.", wording.Plural(since, "pull"))
		}
	}
	return a
}

func healthAnswer(status *jackpotv1.StudyStatus) answer {
	a := answer{Question: "Is anything broken?"}
	var failing, aside int64
	for _, arm := range status.GetArms() {
		failing += min(arm.GetCounts().GetError(), 1)
		if arm.GetSetAside() != "" {
			aside++
		}
	}
	counts, notices := status.GetCounts(), int64(len(status.GetNotices()))
	switch {
	case counts.GetError() > 0:
		a.Headline, a.Tone = wording.Plural(counts.GetError(), "error"), "bad"
		a.say("%s of pulls failed, in %s of %s.", shareOfPulls(status, counts.GetError()), wording.Count(failing), wording.Plural(int64(len(status.GetArms())), "arm"))
	case notices > 0:
		a.Headline, a.Tone = wording.Plural(notices, "notice"), "warn"
		a.say("No pull has failed.")
	case status.GetPulls() == 0:
		a.Headline, a.Tone = "No pulls yet", "faint"
	default:
		a.Headline, a.Tone = "No errors", "good"
	}
	if aside > 0 {
		a.say("%s set aside.", wording.Plural(aside, "arm"))
	}
	if counts.GetNoSolution() > 0 {
		a.say("%s of pulls ran properly and found no solution.", shareOfPulls(status, counts.GetNoSolution()))
	} else if counts.GetError() == 0 && counts.GetOk() > 0 {
		a.say("Every pull gave a value.")
	}
	return a
}

func shareOfPulls(status *jackpotv1.StudyStatus, pulls int64) string {
	return wording.Percent(float64(pulls) / float64(status.GetPulls()))
}

func outlookAnswer(status *jackpotv1.StudyStatus) answer {
	a := answer{Question: "Is more compute worth it?", Lines: wording.Verdict(status)}
	switch forecast, reason := status.GetForecast(), status.GetEndReason(); {
	case reason == jackpotv1.EndReason_END_REASON_PROVED || reason == jackpotv1.EndReason_END_REASON_INFEASIBLE:
		a.Headline = "No"
		if len(a.Lines) == 0 {
			a.say("A solver has settled the question.")
		}
	case status.GetBest() == nil:
		a.Headline, a.Tone = "Unknown", "faint"
		a.say("A forecast needs pulls that gave a value.")
	case forecast == nil || forecast.GetUnknown() != "":
		a.Headline, a.Tone = "Unknown", "faint"
	default:
		a.Headline = wording.Percent(forecast.GetChance()) + " chance"
	}
	return a
}
