package workdir

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Exists reports whether the directory is still there, since cleaners remove old temporary folders.
func (d *Dir) Exists() bool {
	_, pathErr := os.Lstat(d.Path)
	_, tempErr := os.Lstat(d.Temp)
	return pathErr == nil && tempErr == nil
}

// FillsDisk reports whether a pull has written enough to take the blame for a full disk: an eighth
// of it, or 64 MiB, or many files. Its bytes outside the directory are given.
func (d *Dir) FillsDisk(bytes int64) bool {
	const manyBytes, manyFiles, share = 64 << 20, 10_000, 8
	var files uint64
	for _, top := range []string{d.Path, d.Temp} {
		// What cannot be read is not counted.
		_ = filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
			if name, _ := filepath.Rel(d.Path, path); err == nil && d.copies[name] == nil {
				bytes, files = bytes+info.Size(), files+1
			}
			return nil
		})
	}
	var disk unix.Statfs_t
	_ = unix.Statfs(d.Path, &disk) // Without figures, the fixed sizes decide.
	isShare := func(part, whole uint64) bool { return whole > 0 && part >= whole/share }
	return bytes >= manyBytes || files >= manyFiles || isShare(uint64(bytes), disk.Blocks*uint64(disk.Bsize)) || isShare(files, disk.Files)
}
