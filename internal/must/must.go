// Package must ends a test that cannot go on: after an error, or on a machine that lacks a tool.
package must

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// Test is a testing.TB or a property test's T.
type Test interface {
	Helper()
	Fatal(args ...any)
}

// Succeed ends the test on an error.
func Succeed(t Test, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Write writes a file that can be run at once, which it could not while another test's new child had it open.
func Write(t Test, path, text string, mode os.FileMode) {
	t.Helper()
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	Succeed(t, os.WriteFile(path, []byte(text), mode))
}

// Have skips the test unless the programs are in PATH. In CI, which installs everything, it fails.
func Have(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			lack(t, "this needs %s in PATH", program)
		}
	}
}

// BeAbleTo is Have for something that only a command's success shows.
func BeAbleTo(t testing.TB, what string, command ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput(); err != nil {
		lack(t, "this machine cannot %s: %v\n%s", what, err, output)
	}
}

func lack(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}
