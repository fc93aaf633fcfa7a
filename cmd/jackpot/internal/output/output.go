// Package output writes the files that --out names, so that a reader never finds half of one and a
// failure leaves the earlier one in place.
package output

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// Stdout is the path that stands for standard output.
const Stdout = "-"

// Check reports whether Write could write a path, and changes nothing.
func Check(path string) error {
	if info, err := os.Stat(path); (err == nil && info.IsDir()) || strings.HasSuffix(path, "/") {
		return fmt.Errorf("cannot write %s: it is a directory; name a file", path)
	}
	if path == Stdout || isStream(path) {
		return nil
	}
	draft, err := newDraft(path, 0o600)
	if err != nil {
		return err
	}
	return draft.Cleanup()
}

// CheckFolder reports whether files could be written into a folder, which need not exist yet.
func CheckFolder(path string) error {
	existing := resolve(path)
	info, err := os.Stat(existing)
	for ; err != nil && existing != filepath.Dir(existing); info, err = os.Stat(existing) {
		existing = filepath.Dir(existing)
	}
	if path == Stdout || err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write into %s: a set has a solution for each instance, so --out needs a folder", path)
	}
	draft, err := os.CreateTemp(existing, ".jackpot-")
	if err != nil {
		return cannotWrite(path, err)
	}
	return errors.Join(draft.Close(), os.Remove(draft.Name()))
}

// SolutionPath is where a set's --out folder has an instance's solution.
func SolutionPath(folder, instance string) string {
	return filepath.Join(resolve(folder), instance+".sol")
}

// Write replaces a file in one step with what fill writes. A device or a pipe is written in place.
func Write(path string, fill func(io.Writer) error) error { return write(path, 0o666, fill) }

// WritePrivate is Write, but a new file is for its owner alone.
func WritePrivate(path string, fill func(io.Writer) error) error { return write(path, 0o600, fill) }

func write(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	if path == Stdout {
		return fill(os.Stdout)
	}
	if isStream(path) {
		stream, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return cannotWrite(path, err)
		}
		return errors.Join(fill(stream), stream.Close())
	}
	draft, err := newDraft(path, mode)
	if err != nil {
		return err
	}
	if err := fill(draft); err != nil {
		return errors.Join(err, draft.Cleanup())
	}
	if err := draft.CloseAtomicallyReplace(); err != nil {
		return errors.Join(cannotWrite(path, err), draft.Cleanup())
	}
	return nil
}

// Same reports whether two paths lead to one file, which need not exist yet.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA != nil && errB != nil {
		return a != "" && resolve(a) == resolve(b)
	}
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// resolve makes a path absolute, and follows its links as far as it exists.
func resolve(path string) string {
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		path = linked
	} else if dir, name := filepath.Split(strings.TrimRight(path, "/")); dir != "" {
		path = filepath.Join(resolve(dir), name)
	}
	if here, err := os.Getwd(); err == nil && !filepath.IsAbs(path) {
		return filepath.Join(resolve(here), path)
	}
	return path
}

// isStream also holds for a descriptor that the shell has redirected to a regular file.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (!info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/dev/fd/"))
}

func newDraft(path string, mode fs.FileMode) (*renameio.PendingFile, error) {
	final := resolve(path)
	draft, err := renameio.NewPendingFile(final,
		renameio.WithTempDir(filepath.Dir(final)), renameio.WithPermissions(mode), renameio.WithExistingPermissions())
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	return draft, nil
}

// cannotWrite names the user's path instead of the draft's.
func cannotWrite(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: there is no directory %s", path, filepath.Dir(path))
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
