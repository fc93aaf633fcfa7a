package output

import (
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
)

func text(content string, err error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, writeErr := io.WriteString(w, content)
		return errors.Join(writeErr, err)
	}
}

func wantFile(t *testing.T, path, want string, mode os.FileMode) {
	t.Helper()
	content, err := os.ReadFile(path)
	must.Succeed(t, err)
	info, err := os.Stat(path)
	must.Succeed(t, err)
	if string(content) != want || info.Mode() != mode {
		t.Errorf("%s holds %q with mode %v, want %q with %v", path, content, info.Mode(), want, mode)
	}
}

func TestAFailedWriteLeavesTheEarlierFileAlone(t *testing.T) {
	t.Chdir(t.TempDir())
	must.Succeed(t, WritePrivate("best", text("old", nil)))
	must.Succeed(t, Check("best"))
	broken := errors.New("broken")
	if err := Write("best", text("half", broken)); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	wantFile(t, "best", "old", 0o600)
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("drafts are left: %v", entries)
	}
}

func TestWriteFollowsALinkAndKeepsTheMode(t *testing.T) {
	t.Chdir(t.TempDir())
	must.Succeed(t, os.WriteFile("real", nil, 0o700))
	must.Succeed(t, os.Symlink("real", "link"))
	must.Succeed(t, Write("link", text("new", nil)))
	wantFile(t, "real", "new", 0o700)
	if !Same("link", "real") || Same("link", ".") || !Same("none", "./none") || Same("none", "other") {
		t.Error("Same is wrong")
	}
}

func TestWriteDoesNotReplaceAPipe(t *testing.T) {
	t.Chdir(t.TempDir())
	must.Succeed(t, syscall.Mkfifo("pipe", 0o600))
	reader, err := os.OpenFile("pipe", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	must.Succeed(t, err)
	defer reader.Close()
	must.Succeed(t, Write("pipe", text("through", nil)))
	if got, err := io.ReadAll(reader); string(got) != "through" {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestCheckNamesTheCause(t *testing.T) {
	t.Chdir(t.TempDir())
	must.Succeed(t, os.WriteFile("file", nil, 0o600))
	for path, want := range map[string]string{
		".": "is a directory", "new/": "is a directory", "missing/best": "no directory missing", "file/best": "not a directory",
	} {
		if err := Check(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Check(%q) = %v, want %q", path, err, want)
		}
	}
}
