package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/jackpot-search/jackpot/internal/runner/output"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/runner/workdir"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// A hint's text is the same each time, since the coordinator shows each text once for an arm.
const (
	hintNoMatch = "the objective matched nothing in the output. If the solver did find a solution, compare the pattern " +
		`with the output: it is a regular expression, so ( ) [ ] * + ? need a \ before them`
	hintNoOutput    = "the solver printed nothing. If it writes its value to a file, name that in objective_from"
	hintOnStderr    = "the objective matches nothing on stdout, but does on stderr: add objective_from: stderr"
	hintNoValueFile = "the solver did not write the file that objective_from names. If it did find a solution, check that name"
	hintMissingFile = "the output speaks of a missing file. Each pull runs in an empty directory that has only what files lists"
	hintUnflushed   = "the timeout stopped the solver before any value reached its output. Raise the timeout, or give the solver " +
		"a time limit of its own; if it prints as it goes, make it flush (stdbuf -oL, python3 -u)"
	hintHalfSolution = "the solver died of the SIGINT that stopped it, so its solution file may be half written and its value was dropped. " +
		"Give it a time limit of its own, or add a check that verifies the file"
	hintUnmeasured  = "a constraint's pattern matched nothing in the output, so the pull counts as no solution"
	hintCheckFailed = "the check turned down a solution before the arm had any value. If that is unexpected, see its output"

	hintResidentNoSolution = `the resident beat the best but sent no "solution", so its answer is kept in place of one`
)

var hintStdoutTooLong = fmt.Sprintf("stdout is the solution, but it passed the limit of %d MiB: the value counts, and only the end of the output "+
	"is kept. Have the solver write its solution to a file, and name that in solution", output.MaxCaptureBytes>>20)

var missingFile = regexp.MustCompile(`(?i)no such file|does not exist|file.{0,40} not found|(?:can.?not|can't|could ?n.t|unable to|failed to) (?:open|read)`)

// diagnose looks for the likely cause of a pull without a value. An arm that has had one is set up
// rightly, and simply found nothing.
func (r *commandRunner) diagnose(a *attempt) {
	var hint string
	switch {
	case r.hadValue:
		return
	case a.reading.Unmeasured != "":
		hint = hintUnmeasured
	case !a.failed && !a.reading.Unmatched:
		return
	case missingFile.Match(a.stderr.Tail.Bytes()) || missingFile.Match(a.stdout.Tail.Bytes()):
		hint = hintMissingFile
	case a.failed:
		return
	case a.valueOnStdout() && r.rules.FindsValueIn(a.stderr):
		hint = hintOnStderr
	case a.givenBest: // Finding nothing below a cut-off is the usual case.
		return
	case a.stopped:
		hint = hintUnflushed
	case a.valueFileMissing:
		hint = hintNoValueFile
	case a.valueOnStdout() && len(a.stdout.Tail.Bytes()) == 0:
		hint = hintNoOutput
	default:
		hint = hintNoMatch
	}
	a.hints = append(a.hints, hint)
}

// notify reports a pull's error, and each hint that this runner has not given yet.
func (l *launcher) notify(results *pull.Results, outcome jackpotv1.Outcome, hints []string, trace func() pull.Trace) {
	send := func(kind jackpotv1.NoticeKind, text string, shown pull.Trace) {
		results.Notify(&jackpotv1.Notice{Kind: kind, Text: text, Command: shown.Command, Output: shown.Output})
	}
	failed := outcome == jackpotv1.Outcome_OUTCOME_ERROR
	if failed {
		shown := trace()
		send(jackpotv1.NoticeKind_NOTICE_KIND_ERROR, shown.Why, shown)
	}
	for _, hint := range hints {
		if l.hinted[hint] {
			continue
		}
		l.hinted[hint] = true
		var shown pull.Trace
		if !failed { // Otherwise the error has just shown it.
			shown = trace()
		}
		send(jackpotv1.NoticeKind_NOTICE_KIND_HINT, hint, shown)
	}
}

func (l *launcher) overMemory() error {
	return fmt.Errorf("the solver passed its memory cap of %s", humanize.IBytes(uint64(l.task.Arm.GetMemoryBytes())))
}

func listWritten(dir *workdir.Dir) string {
	const most = 8
	written := dir.Added()
	if len(written) == 0 {
		return ""
	}
	return "; the directory has " + strings.Join(written[:min(len(written), most)], ", ")
}

func excerpt(stream string, tail *output.Tail) string {
	text := tail.Excerpt()
	if text == "" {
		return ""
	}
	return "[" + stream + "]\n" + text
}

func joinExcerpts(excerpts ...string) string {
	return strings.Join(slices.DeleteFunc(excerpts, func(text string) bool { return text == "" }), "\n")
}
