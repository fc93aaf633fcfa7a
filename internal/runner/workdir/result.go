package workdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Open opens a regular file that a pull wrote. It follows no link out of the directory, and does
// not wait on a FIFO. Its errors leave out the name.
func (d *Dir) Open(name string) (file *os.File, size int64, err error) {
	root, err := os.OpenRoot(d.Path)
	if err == nil {
		defer root.Close()
		file, err = root.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, 0, errors.New("not a regular file")
	}
	return file, info.Size(), nil
}

// CheckSpace fails where the disk is full, which a solver's failure should then be put down to.
func (d *Dir) CheckSpace() error {
	const littleBytes, fewFiles = 1 << 20, 16
	var disk unix.Statfs_t
	if unix.Statfs(d.Path, &disk) != nil || disk.Bavail*uint64(disk.Bsize) > littleBytes && (disk.Ffree > fewFiles || disk.Files == 0) {
		return nil
	}
	// Root may still have its reserve, and some file systems report no figures: only a write tells.
	probe, err := os.CreateTemp(d.Path, "")
	if err == nil {
		_, err = probe.Write(make([]byte, 64<<10))
		err = errors.Join(err, probe.Close(), os.Remove(probe.Name()))
	}
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return fmt.Errorf("the disk under %s is full: %w", d.Path, unix.ENOSPC)
	}
	return nil
}

// Added lists what stands in the top folder beside the inputs.
func (d *Dir) Added() (names []string) {
	entries, _ := os.ReadDir(d.Path) // It serves a message, which can do without.
	for _, entry := range entries {
		if d.copies[entry.Name()] == nil && !d.folders[entry.Name()] {
			names = append(names, entry.Name())
		}
	}
	return names
}
