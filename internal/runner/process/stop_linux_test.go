package process

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/must"
)

// Each solver writes the file "ready" once it has set its handlers.
var solverFiles = []string{
	"int", "#!/bin/sh\ntrap 'echo solved; exit 0' INT\necho > ready\nwhile :; do sleep 0.05; done",
	"term", "#!/bin/bash\ntrap 'echo solved; exit 0' TERM\necho > ready\nwhile :; do sleep 0.05; done",
	"tidy", "#!/bin/bash\ntrap : EXIT\ntrap 'echo solved; exit 0' INT\necho > ready\nwhile :; do sleep 0.05; done",
	"usr1", "#!/bin/sh\ntrap 'echo solved; exit 0' USR1\necho > ready\nwhile :; do sleep 0.05; done",
	"slow", "#!/bin/sh\ntrap 'sleep 2.5; echo solved; exit 0' INT\necho > ready\nwhile :; do sleep 0.05; done",
	"slower", "#!/bin/sh\ntrap 'sleep 8; echo solved; exit 0' INT\necho > ready\nwhile :; do sleep 0.05; done",
	"deaf", "#!/bin/sh\ntrap '' INT TERM\necho found\necho > ready\nsleep 600",
	"frail", "#!/bin/sh\necho found\necho > ready\nwhile :; do sleep 0.05; done",
	"py", `#!/usr/bin/env python3
import signal, sys, time
if sys.argv[1:]:
    signal.signal(getattr(signal, sys.argv[1]), lambda *_: (print("solved"), sys.exit()))
print(file=open("ready", "w"), flush=True)
while True:
    time.sleep(0.05)`,
}

func TestStopping(t *testing.T) {
	must.Have(t, "python3")
	guard := startGuard(t)
	with := func(spec Spec, signal syscall.Signal, grace time.Duration) Spec {
		spec.StopSignal, spec.Grace = signal, &grace
		return spec
	}
	for name, c := range map[string]struct {
		spec         Spec
		want         string
		died, forced bool
	}{
		"SIGINT":                      {spec: shell("exec ./int"), want: "solved"},
		"only SIGTERM":                {spec: shell("exec ./term"), want: "solved"},
		"only SIGTERM, in Python":     {spec: shell("exec ./py SIGTERM"), want: "solved"},
		"SIGINT and a trap on EXIT":   {spec: shell("exec ./tidy"), want: "solved"},
		"a slow end":                  {spec: shell("exec ./slow"), want: "solved"},
		"a next step":                 {spec: shell("./int && echo converted"), want: "solved converted"},
		"a filter and a next step":    {spec: bash("./term | tee log | sort && echo converted"), want: "solved converted"},
		"a filter in Python":          {spec: shell(`./py SIGINT | python3 -c 'print(input())'`), want: "solved"},
		"input from a pipe":           {spec: shell("echo | { cat >/dev/null; sleep 0.1; ./int; } && echo converted"), want: "solved converted"},
		"timeout":                     {spec: shell("timeout 600 sh -c './int && echo converted'"), want: "solved converted"},
		"a wrapper in Python":         {spec: shell(`python3 -c 'import subprocess; subprocess.run("./term", start_new_session=True); print("converted")'`), want: "solved converted"},
		"a last step in a trap":       {spec: shell("trap 'wait; echo converted; exit 0' TERM; ./py SIGTERM & wait"), want: "solved converted"},
		"a loop":                      {spec: shell("trap 'echo over; exit 0' TERM; while :; do ./int >/dev/null; done"), want: "over"},
		"stop_signal":                 {spec: with(shell("./usr1 && echo converted"), syscall.SIGUSR1, time.Minute), want: "solved converted"},
		"grace":                       {spec: with(shell("exec ./slower"), 0, 100*time.Millisecond), died: true, forced: true},
		"no handler":                  {spec: shell("exec ./frail"), want: "found", died: true},
		"no handler, behind a filter": {spec: bash(`sleep 600 | { echo > ready; cat; echo found; }`), want: "found", died: true},
		"ignored signals":             {spec: shell("exec ./deaf"), want: "found", died: true, forced: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, guard, c.spec, solverFiles...)
			r.awaitFile("ready")
			exit := r.Interrupt()
			got := strings.Join(strings.Fields(r.stdout.String()), " ")
			if got != c.want || exit.Died() != c.died || exit.Forced != c.forced || exit.Escaped || !c.died && exit.Status != 0 {
				t.Errorf("printed %q and %q, and %v: %#v", got, &r.stderr, exit, exit)
			}
		})
	}
}

func TestCatchesStop(t *testing.T) {
	guard := startGuard(t)
	for script, want := range map[string]bool{"./term | cat": true, "./frail": false} {
		r := start(t, guard, shell(script), solverFiles...)
		if r.awaitFile("ready"); want {
			r.until("the handler to show", r.CatchesStop)
		} else if r.CatchesStop() {
			t.Errorf("%q has no handler", script)
		}
		r.Finish()
	}
}

func TestADeathBehindAPipeIsSeen(t *testing.T) {
	guard := startGuard(t)
	// The subshell leaves the solver's own stdout on the pipe.
	quits := `sh -c 'trap "exit 1" INT; (echo > ready); while :; do sleep 0.05; done'`
	for _, solver := range []string{"./frail", quits} {
		r := start(t, guard, shell(solver+" | { echo > piped; exec cat; } && echo converted"), solverFiles...)
		r.awaitFile("ready")
		r.awaitFile("piped")
		if exit := r.Interrupt(); exit.Status != 0 || !exit.Died() {
			t.Errorf("%s: got %#v", solver, exit)
		}
	}
}

func TestAnUnknownEndBehindAPipeNeedsAHandler(t *testing.T) {
	native := target{signal: syscall.SIGINT, caught: 1 << (syscall.SIGINT - 1), feedsFilter: true}
	script := native
	script.isScript = true
	if native.endedUnfinished(0, false, nil) || !script.endedUnfinished(0, false, nil) {
		t.Error("only the native solver has finished")
	}
}

func TestANextStepIsNoRestart(t *testing.T) {
	const loop = `trap "exit 0" INT; echo > ready; while :; do sleep 0.05; done`
	r := start(t, startGuard(t), shell("echo '"+loop+"' > step1; echo 'sleep 0.3; exit 7' > step2; sh step1 && sh step2"))
	r.awaitFile("ready")
	if exit := r.Interrupt(); exit.Status.ExitStatus() != 7 || exit.Died() {
		t.Errorf("got %#v", exit)
	}
}

func TestAWaitGrowsOnlyWhileSomethingIsWritten(t *testing.T) {
	guard := startGuard(t)
	for script, want := range map[string]bool{"for i in $(seq 25); do echo $i; sleep 0.1; done": true, "sleep 600": false} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			r := start(t, guard, shell(script))
			defer r.Finish()
			if ended := r.awaitMembers(shortGrace, true, func([]member) bool { return r.Exited() }); ended != want {
				t.Errorf("waited for the end: %v", ended)
			}
		})
	}
}

func TestASuspendIsNotCharged(t *testing.T) {
	c := &clock{read: time.Now().Add(-time.Hour)}
	before := c.read
	if passed := c.Now().Sub(before); passed != 0 {
		t.Errorf("%v passed in an hour's suspend", passed)
	}
	for c.Now().Equal(before) { // It runs again afterwards.
		time.Sleep(time.Millisecond)
	}
}
