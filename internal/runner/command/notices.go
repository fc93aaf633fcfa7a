package command

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/jackpot-search/jackpot/internal/runner/output"
	"github.com/jackpot-search/jackpot/internal/runner/process"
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
	hintUnflushed   = "the pull was cut short before any value reached its output. Raise the timeout, give the solver a time limit " +
		"of its own, or add progress, a pattern for the values that it prints as it goes"
	hintNoAnswer = "the solver gave no answer: it exited with neither 10 nor 20, and proved matched nothing. " +
		"If it did find one, set proved to a pattern for the line that says so"
	hintNoComplete  = "complete matched no line after a value, so a pull that is cut short will confirm nothing. Compare the pattern with the output"
	hintUnmeasured  = "a constraint's pattern matched nothing in the output, so the pull counts as no solution"
	hintCheckFailed = "the check turned down a solution before the arm had any value. If that is unexpected, see its output"

	hintResidentNoSolution = `the resident beat the best but sent no "solution", so its answer is kept in place of one`
)

// advice says what would confirm the value of a pull.
func (a *attempt) advice() string {
	const check = "`check`, a command that verifies the solution"
	const either = "add `complete`, a pattern for the line that the solver prints once a solution is whole, or " + check
	switch {
	case a.Solution == "" && !a.capture.Holds(a.stdoutEnd()):
		return "stdout is the solution, but it is too long to keep: have the solver write its solution to a file, and name that in `solution`"
	case a.exit.Forced:
		return "the solver was killed while it was still ending: raise `grace`, set `stop_signal`, or " + either
	case a.announcer().Completions > 0:
		return "the solver printed a value or went on to another solution after `complete` matched: add " + check
	case a.hasComplete:
		return "the pull was cut short before `complete` matched: give the solver more time, or add " + check
	case a.stopped && !a.exit.Died() && !a.properCode:
		return fmt.Sprintf("the solver %v when it was stopped: if its solution is whole then, add that code to `exit_codes`; otherwise %s", a.exit, either)
	default:
		return "the pull was cut short, so its solution may be missing, stale or half written: " + either + ", or give the solver a limit of its own with {seconds}"
	}
}

// gaveUp is what SAT and CP solvers print at a limit of their own.
var gaveUp = regexp.MustCompile(`UNKNOWN|INDETERMINATE`)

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
	case a.given != nil: // Finding nothing below a cut-off is the usual case.
		return
	case r.rules.Satisfies() && (a.cut || gaveUp.Match(a.stdout.Tail.Bytes())): // A restart is the usual case.
		return
	case a.cut:
		hint = hintUnflushed
	case r.rules.Satisfies():
		hint = hintNoAnswer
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
		if hint == "" || l.hinted[hint] {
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

func (l *launcher) overMemory(exit process.Exit) error {
	if exit.Evicted {
		return errors.New("the pod was running out of memory, and this pull held the most: give the workers more memory, or fewer slots")
	}
	return fmt.Errorf("the solver passed its memory cap of %s", humanize.IBytes(uint64(l.task.Arm.GetMemoryBytes())))
}

// errFilledDisk is the error of a pull that would fill the disk again if it were run again.
var errFilledDisk = errors.New("the pull filled the worker's disk: have the solver write less, or give the worker a larger --scratch")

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
