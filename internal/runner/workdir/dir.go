// Package workdir keeps the directories in which pulls run.
//
// A directory serves pull after pull. It holds its own copy of each input, since root can write
// through any link or mode, and after a pull only what the pull changed is copied again.
package workdir

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
)

const folderMode = 0o700

// Dir is a directory for one pull at a time.
type Dir struct {
	// Path is absolute and has no symbolic links.
	Path string
	// Temp is the pull's TMPDIR. It lies beside Path, and is emptied and removed with it.
	Temp string

	// copies has each input by its name, and folders each folder that leads to one.
	copies    map[string]*inputCopy
	folders   map[string]bool
	emptyTemp stamp
}

// New makes an empty directory under scratch. Stock puts the inputs there.
func New(scratch string, inputs []pull.Input) (*Dir, error) {
	scratch, err := filepath.Abs(scratch)
	if err == nil {
		scratch, err = filepath.EvalSymlinks(scratch)
	}
	if err != nil {
		return nil, err
	}
	made, err := os.MkdirTemp(scratch, "pull-")
	if err != nil {
		return nil, err
	}
	d := &Dir{Path: made, Temp: made + "t", copies: map[string]*inputCopy{}, folders: map[string]bool{}}
	if err := d.sweepTemp(); err != nil {
		return nil, errors.Join(err, d.Remove())
	}
	for _, input := range inputs {
		d.copies[input.Name] = &inputCopy{input: input}
		for folder := path.Dir(input.Name); folder != "."; folder = path.Dir(folder) {
			d.folders[folder] = true
		}
	}
	return d, nil
}

// Offer adds or replaces an input in the top folder, or takes it away where its Path is empty.
func (d *Dir) Offer(input pull.Input) error {
	earlier, offered := d.copies[input.Name]
	switch {
	case offered && earlier.input == input:
	case input.Path != "":
		d.copies[input.Name] = &inputCopy{input: input}
	case offered:
		delete(d.copies, input.Name)
		return RemoveAll(d.at(input.Name))
	}
	return nil
}

// Stock copies in each input that is new, or that a pull has changed or removed.
func (d *Dir) Stock() error {
	var newest *inputCopy
	for name, held := range d.copies {
		if held.isIntact(d.at(name)) {
			continue
		}
		if err := held.renew(d.at(name)); err != nil {
			return err
		}
		newest = held
	}
	if newest != nil {
		awaitLaterStamp(d.Path, newest.stamp)
	}
	return nil
}

// Write adds a file for the next pull alone.
func (d *Dir) Write(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(d.at(name)), folderMode); err != nil {
		return err
	}
	return os.WriteFile(d.at(name), []byte(text), 0o644)
}

// Sweep removes all that a pull has added. After an error the directory is only fit to be removed.
func (d *Dir) Sweep() error { return errors.Join(d.sweep("."), d.sweepTemp()) }

// sweepTemp costs one system call where the pull has not touched the folder, as most do not.
func (d *Dir) sweepTemp() (err error) {
	if now, err := stampOf(d.Temp); err == nil && now == d.emptyTemp {
		return nil
	}
	if err := errors.Join(RemoveAll(d.Temp), os.Mkdir(d.Temp, folderMode)); err != nil {
		return err
	}
	d.emptyTemp, err = backdate(d.Temp)
	return err
}

func (d *Dir) sweep(folder string) error {
	info, err := os.Lstat(d.at(folder))
	if err != nil {
		return err
	}
	if info.Mode() & ^fs.ModeSetgid != fs.ModeDir|folderMode {
		return errors.New("a pull has replaced a folder or changed its mode")
	}
	entries, err := os.ReadDir(d.at(folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		switch name := path.Join(folder, entry.Name()); {
		case d.folders[name]:
			err = d.sweep(name)
		case d.copies[name] == nil:
			err = RemoveAll(d.at(name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Remove deletes the directory.
func (d *Dir) Remove() error { return errors.Join(RemoveAll(d.Path), RemoveAll(d.Temp)) }

func (d *Dir) at(name string) string { return filepath.Join(d.Path, name) }

// RemoveAll is os.RemoveAll, but also removes folders that a pull has made read-only.
func RemoveAll(target string) error {
	if os.RemoveAll(target) == nil {
		return nil
	}
	// What cannot be opened up shows in the second attempt.
	_ = filepath.WalkDir(target, func(found string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(found, folderMode)
		}
		return nil
	})
	return os.RemoveAll(target)
}
