package process

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/must"
)

func startGuard(t testing.TB) *Guard {
	guard, err := StartGuard()
	must.Succeed(t, err)
	t.Cleanup(func() { _ = guard.Close() })
	return guard
}

// trial is a process under test, with what it has printed.
type trial struct {
	*Process
	t              testing.TB
	stdout, stderr bytes.Buffer
}

// start runs the spec in a new directory, which holds the given names and texts as programs.
func start(t testing.TB, guard *Guard, spec Spec, files ...string) *trial {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must.Succeed(t, err)
	for i := 0; i < len(files); i += 2 {
		must.Write(t, filepath.Join(dir, files[i]), files[i+1], 0o755)
	}
	started := &trial{t: t}
	spec.Path, spec.Dir, spec.Env = spec.Args[0], dir, []string{"PATH=" + os.Getenv("PATH")}
	spec.Stdout, spec.Stderr = &started.stdout, &started.stderr
	started.Process, err = guard.Start(spec)
	must.Succeed(t, err)
	return started
}

func shell(script string) Spec { return Spec{Args: []string{"/bin/sh", "-c", script}} }

func bash(script string) Spec { return Spec{Args: []string{"/bin/bash", "-c", script}} }

// until pumps until the condition holds.
func (r *trial) until(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); r.Pump(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("waited in vain for %s; stdout %q, stderr %q", what, &r.stdout, &r.stderr)
		}
	}
}

// awaitFile returns the text of a file in the directory, once it ends in a newline.
func (r *trial) awaitFile(name string) (text string) {
	r.t.Helper()
	r.until("the file "+name, func() bool {
		content, _ := os.ReadFile(filepath.Join(r.spec.Dir, name))
		text = string(content)
		return strings.HasSuffix(text, "\n")
	})
	return strings.TrimSpace(text)
}

func (r *trial) end() Exit {
	r.t.Helper()
	r.until("the leader's exit", r.Exited)
	return r.Finish()
}
