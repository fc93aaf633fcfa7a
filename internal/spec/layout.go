package spec

import (
	"fmt"
	"path"
	"strings"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// layout is the paths that are taken in a pull's directory.
type layout struct {
	// what says what its files are: "an input", "a template".
	what  string
	files map[string]bool
	// folders maps each folder to a file below it.
	folders map[string]string
}

func newLayout(what string) *layout {
	return &layout{what: what, files: map[string]bool{}, folders: map[string]string{}}
}

// checkFree accepts a safe path at which a further file could be written.
func (l *layout) checkFree(name string) error {
	if err := CheckPath(name); err != nil {
		return err
	}
	if top, _, _ := strings.Cut(name, "/"); top == IncumbentPath {
		return fmt.Errorf("%q is kept for {incumbent}; choose another name", IncumbentPath)
	}
	if l.files[name] {
		return fmt.Errorf("%q is already the path of %s in the pull's directory", name, l.what)
	}
	if below, ok := l.folders[name]; ok {
		return fmt.Errorf("%q cannot be a file: it is the folder of %s, %q", name, l.what, below)
	}
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if l.files[folder] {
			return fmt.Errorf("%q cannot be in the folder %q, which is the path of %s", name, folder, l.what)
		}
	}
	return nil
}

func (l *layout) add(name string) error {
	if err := l.checkFree(name); err != nil {
		return err
	}
	l.files[name] = true
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		l.folders[folder] = name
	}
	return nil
}

// OutputFiles maps the fields that name a file for the pull to write to that file's path, with its
// placeholders unfilled.
func OutputFiles(arm *jackpotv1.Arm) map[string]string {
	outputs := map[string]string{}
	if from := arm.GetObjectiveFrom(); from != "" && from != "stdout" && from != "stderr" {
		outputs["objective_from"] = from
	}
	if arm.GetSolution() != "" {
		outputs["solution"] = arm.GetSolution()
	}
	return outputs
}
