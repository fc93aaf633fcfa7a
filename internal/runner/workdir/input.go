package workdir

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
)

type inputCopy struct {
	input pull.Input
	stamp stamp
}

// stamp differs after any change to a file.
type stamp struct {
	inode             uint64
	size              int64
	modified, changed int64
}

func stampOf(file string) (stamp, error) {
	var stat unix.Stat_t
	err := unix.Lstat(file, &stat)
	return stamp{inode: stat.Ino, size: stat.Size, modified: stat.Mtim.Nano(), changed: stat.Ctim.Nano()}, err
}

// backdate gives a file a date in the past, so that a write shows however coarse the file system's clock is.
func backdate(file string) (stamp, error) {
	past := time.Now().Add(-time.Hour)
	if err := os.Chtimes(file, past, past); err != nil {
		return stamp{}, err
	}
	return stampOf(file)
}

func (c *inputCopy) isIntact(file string) bool {
	now, err := stampOf(file)
	return err == nil && now == c.stamp
}

func (c *inputCopy) renew(file string) (err error) {
	defer func() {
		if err != nil {
			_ = os.Remove(file) // Half a copy would only hold on to a full disk's space.
			err = fmt.Errorf("copy the input %s: %w", c.input.Name, err)
		}
	}()
	source, err := os.Open(c.input.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := c.create(file)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source) // The kernel shares the blocks where the file system can.
	if err := errors.Join(err, target.Close()); err != nil {
		return err
	}
	c.stamp, err = backdate(file)
	return err
}

// create makes the empty read-only file, and clears the way only where that fails.
func (c *inputCopy) create(file string) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	mode := os.FileMode(0o444)
	if c.input.Executable {
		mode = 0o555
	}
	if created, err := os.OpenFile(file, flags, mode); err == nil {
		return created, nil
	}
	if err := errors.Join(RemoveAll(file), os.MkdirAll(filepath.Dir(file), folderMode)); err != nil {
		return nil, err
	}
	return os.OpenFile(file, flags, mode)
}

// awaitLaterStamp lets the file system's clock tick, so that even a pull that puts a file's date
// back changes its stamp. It gives up on clocks that count whole seconds.
func awaitLaterStamp(dir string, newest stamp) {
	for range 20 {
		_ = os.Chmod(dir, folderMode)
		if now, err := stampOf(dir); err != nil || now.changed > newest.changed {
			return
		}
		time.Sleep(time.Millisecond)
	}
}
