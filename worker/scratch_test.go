package worker

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func mustOpenScratch(t *testing.T, parent string) *scratch {
	t.Helper()
	opened, err := openScratch(parent)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = opened.remove() })
	return opened
}

func TestOnlyDeadWorkersAreCleared(t *testing.T) {
	parent := t.TempDir()
	dead, alive, next := mustOpenScratch(t, parent), mustOpenScratch(t, parent), mustOpenScratch(t, parent)
	otherHost := filepath.Join(filepath.Dir(dead.path), "elsewhere@1")
	sealed := filepath.Join(dead.path, "sealed")
	err := errors.Join(os.Mkdir(otherHost, 0o700), os.MkdirAll(filepath.Join(sealed, "inner"), 0o700), os.Chmod(sealed, 0), dead.lock.Close(), next.clearDead())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(dead.path); err == nil {
		t.Error("the dead worker's directory remains")
	}
	for _, kept := range []string{alive.path, next.path, otherHost, filepath.Dir(next.path)} {
		if info, err := os.Stat(kept); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s is gone or not private: %v", kept, err)
		}
	}
}

func TestScratchRootMayNotBeALink(t *testing.T) {
	parent := t.TempDir()
	root, err := privateRoot(parent)
	if err := errors.Join(err, os.Remove(root), os.Symlink(t.TempDir(), root)); err != nil {
		t.Fatal(err)
	}
	if _, err := openScratch(parent); err == nil {
		t.Error("a link was followed")
	}
}
