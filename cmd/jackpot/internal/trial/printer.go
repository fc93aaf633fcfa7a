package trial

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/view"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Printer shows pulls as they come, and sums them up. Of a grid it shows in full the first arm, and
// the first to end in each other way; the rest get a line each.
type Printer struct {
	out   io.Writer
	style terminal.Style
	goal  jackpotv1.Goal

	shown     map[string]bool
	inDetails bool
	tried     int64
	faulty    int64
	proof     jackpotv1.Proof
	best      *Pull
}

// NewPrinter returns a printer that has shown no pull.
func NewPrinter(out io.Writer, goal jackpotv1.Goal) *Printer {
	return &Printer{out: out, style: terminal.StyleOf(out), goal: goal, shown: map[string]bool{}}
}

// Print shows a pull.
func (pr *Printer) Print(p *Pull) {
	pr.count(p)
	hints := append(mistakesOf(p), adviceOn(p, pr.goal)...)
	details := ""
	if way := fmt.Sprint(p.Arm.Family, p.Outcome, p.Err != nil, len(hints), mistakesOf(p)); !pr.shown[way] {
		pr.shown[way] = true
		details = pr.details(p, hints)
	}
	if pr.inDetails || details != "" && len(pr.shown) > 1 {
		fmt.Fprintln(pr.out)
	}
	pr.inDetails = details != ""
	fmt.Fprintf(pr.out, "%s: %s\n%s", pr.style.Bold(terminal.Line(p.Arm.Def.GetName())), pr.headline(p, details == ""), details)
}

func (pr *Printer) count(p *Pull) {
	if p.Skipped != "" {
		return
	}
	pr.tried++
	proved := p.Proof != jackpotv1.Proof_PROOF_UNSPECIFIED
	// Finding nothing is no fault, unless the runner saw a likely mistake behind it.
	if p.Err != nil || p.Outcome == jackpotv1.Outcome_OUTCOME_ERROR || !p.HasValue && !proved && len(mistakesOf(p)) > 0 {
		pr.faulty++
	}
	if proved {
		pr.proof = p.Proof
	}
	if p.HasValue && p.outranks(pr.best, pr.goal) {
		pr.best = p
	}
}

func (pr *Printer) headline(p *Pull, brief bool) string {
	var text string
	switch {
	case p.Skipped != "":
		return pr.style.Faint("skipped: " + p.Skipped)
	case p.Err != nil:
		return pr.style.Bad("cannot start")
	case p.HasValue && p.Doubt != "":
		text = pr.style.Warn("unconfirmed " + pr.describe(p.Value))
	case p.HasValue:
		text = pr.style.Good(pr.describe(p.Value))
	case p.Outcome == jackpotv1.Outcome_OUTCOME_ERROR:
		text = pr.style.Bad("error")
	default:
		text = pr.style.Warn("no solution")
	}
	text += " in " + wording.Duration(p.Duration.Seconds())
	if p.Given != nil {
		text += ", given " + spec.FormatValue(p.Given.Value)
	}
	if p.Proof == jackpotv1.Proof_PROOF_INFEASIBLE {
		text += ", and proved that there is none"
	} else if p.Proof != jackpotv1.Proof_PROOF_UNSPECIFIED && wording.HasValues(pr.goal) {
		text += ", and proved that nothing better exists"
	}
	if p.cut {
		text += ", stopped"
	} else if p.Outcome == jackpotv1.Outcome_OUTCOME_INTERRUPTED {
		text += ", interrupted"
	}
	if brief && p.SameValues > 0 {
		text += fmt.Sprintf(", the same for %d seeds", p.SameValues)
	}
	return text
}

func (pr *Printer) describe(value float64) string {
	if !wording.HasValues(pr.goal) {
		return wording.Result(pr.goal, value)
	}
	return "value " + spec.FormatValue(value)
}

func (pr *Printer) details(p *Pull, hints []string) string {
	var text strings.Builder
	add := func(mark, lines string) {
		if lines != "" {
			text.WriteString(terminal.Indent("  "+pr.style.Faint(mark), terminal.Text(lines)) + "\n")
		}
	}
	add("$ ", p.Command)
	var chosen []string
	for _, key := range slices.Sorted(maps.Keys(p.Chosen)) {
		chosen = append(chosen, key+"="+p.Chosen[key])
	}
	add("with: ", strings.Join(chosen, " "))
	add("progress: ", describeCurve(p.Curve))
	if p.Bound != nil {
		add("bound: ", spec.FormatValue(*p.Bound))
	}
	if p.HasValue {
		add("from: ", terminal.Shorten(strings.TrimSpace(terminal.Line(p.Line)), 200))
	} else {
		add("| ", wording.Excerpt(p.Output))
		add("why: ", why(p))
	}
	for _, hint := range hints {
		text.WriteString(terminal.Indent("  ", view.Hint(pr.style, hint)) + "\n")
	}
	return text.String()
}

// describeCurve gives the first values of a curve and its last ones.
func describeCurve(curve *jackpotv1.Curve) string {
	const ends = 3
	var steps []string
	for i, value := range curve.GetValues() {
		steps = append(steps, spec.FormatValue(value)+" after "+wording.Duration(float64(curve.GetSeconds()[i])))
	}
	if len(steps) > 2*ends {
		steps = slices.Replace(steps, ends, len(steps)-ends, "...")
	}
	return strings.Join(steps, ", ")
}

func why(p *Pull) string {
	if p.Err != nil {
		return p.Err.Error()
	}
	for _, notice := range p.Notices {
		if notice.GetKind() == jackpotv1.NoticeKind_NOTICE_KIND_ERROR {
			return notice.GetText()
		}
	}
	return p.Why
}

// mistakesOf lists the likely mistakes that a pull showed.
func mistakesOf(p *Pull) (hints []string) {
	for _, notice := range p.Notices {
		if notice.GetKind() == jackpotv1.NoticeKind_NOTICE_KIND_HINT {
			hints = append(hints, notice.GetText())
		}
	}
	if p.outOfTime && !p.HasValue {
		hints = append(hints, wording.NothingFinished)
	}
	if shown := p.Curve.GetValues(); p.cut && !p.HasValue && len(shown) > 0 {
		hints = append(hints, "it had reached "+spec.FormatValue(shown[len(shown)-1])+", and lost that when it was stopped. "+
			"If it prints whole solutions as it goes, add `complete`, or a `check` for its solution file. "+
			"If it needs another signal or more time to end, set `stop_signal` or `grace`; or pass it {seconds} as its own time limit")
	}
	if p.SameValues > 0 {
		hints = append(hints, fmt.Sprintf("%d seeds gave the same value, so the arm may ignore its seed. "+
			"Some solvers use it only with a further option, or only where it comes early in the command", p.SameValues))
	}
	return hints
}

// adviceOn lists what would make an arm that works do better in a study.
func adviceOn(p *Pull, goal jackpotv1.Goal) (hints []string) {
	if p.Doubt != "" {
		hints = append(hints, "a pull that is stopped loses its work, since its value is unconfirmed: "+p.Doubt)
	}
	if p.Given != nil && p.HasValue && spec.Better(goal, p.Given.Value, p.Value) {
		hints = append(hints, fmt.Sprintf("it returned %s, which is worse than the %s that it was given. It may be unable to read that solution's format",
			spec.FormatValue(p.Value), spec.FormatValue(p.Given.Value)))
	}
	switch shown := p.Curve.GetSeconds(); {
	case !p.cut || p.outOfTime && !p.HasValue:
	case !wording.HasValues(goal) && !p.HasValue:
		hints = append(hints, "it had no answer yet. --time lets it run longer")
	case !p.HasValue && len(shown) == 0:
		hints = append(hints, "it showed no value, even when it was stopped, so a study gets nothing from it until it ends. --time lets it run longer. "+
			"If it prints values as it goes, set `progress`; if it must be told its time limit, pass it {seconds}")
	case p.HasValue && spec.KindOf(p.Arm.Def) == spec.Command && (len(shown) == 0 || len(shown) == 1 && float64(shown[0]) > 0.9*p.Duration.Seconds()):
		hints = append(hints, "it showed no value until it was stopped. If it prints values as it goes, `progress` lets a study follow them")
	}
	return hints
}

// Conclude prints the summary. It reports whether any arm needs fixing, and whether any found something.
func (pr *Printer) Conclude() (faulty, found bool) {
	text := "Tried " + wording.Plural(pr.tried, "arm")
	if pr.faulty > 0 {
		text += ": " + pr.style.Bad(wording.Count(pr.faulty)+" to fix")
	}
	switch {
	case pr.best != nil && !wording.HasValues(pr.goal):
		text += ". " + terminal.Line(pr.best.Arm.Def.GetName()) + " found the instance satisfiable."
	case pr.best != nil:
		text += fmt.Sprintf(". The best value is %s, from %s.", spec.FormatValue(pr.best.Value), terminal.Line(pr.best.Arm.Def.GetName()))
		if pr.best.Doubt != "" {
			text += " It is unconfirmed."
		}
	case pr.proof != jackpotv1.Proof_PROOF_UNSPECIFIED:
		text += ". A run would end at the proof."
	default:
		text += ". None gave a value."
	}
	fmt.Fprintf(pr.out, "\n%s\n", text)
	return pr.faulty > 0, pr.best != nil || pr.proof == jackpotv1.Proof_PROOF_DECLARED
}
