package portfolio

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackpot-search/jackpot/internal/spec"
)

// input is a local file to ship.
type input struct {
	// name is its path in a pull's directory.
	source, name string
	info         fs.FileInfo
	origin       origin
}

// gatherer finds the files that a portfolio names.
type gatherer struct {
	// dir is the portfolio's folder, absolute and free of links.
	dir string
	// inputs maps a path in the pull's directory to its file. Instances, of which several may have one
	// name, are under their local paths.
	inputs map[string]input
	// forInstances is set while it gathers those.
	forInstances bool
	// claimed has the local paths that another key has taken.
	claimed map[string]bool
	// at is the key that is being read.
	at origin

	// What folders and globs leave out: local files, and paths that pulls write.
	excluded  []fs.FileInfo
	leftovers leftovers
	// unshipped has a hint for each leftover that the portfolio names.
	unshipped []error
	// private remembers which folders hold tokens.
	private map[string]bool
	visited int
}

func (g *gatherer) addSolverInput(text string) (name string, err error) {
	if _, listed := g.inputs[text]; listed {
		return text, nil
	}
	source, name := g.resolve(text)
	info, err := os.Stat(source)
	if err != nil {
		return "", g.at.errorf("the instance %v", g.missing(text, err))
	}
	if err := g.addFile(source, name, info); err != nil {
		return "", g.at.errorf("%v", err)
	}
	return name, nil
}

// resolve gives the local path that the portfolio means, and its path in the pull's directory.
func (g *gatherer) resolve(text string) (source, name string) {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(text, "~/") {
		text = filepath.Join(home, text[len("~/"):])
	}
	source = filepath.Clean(text)
	if !filepath.IsAbs(source) {
		source = filepath.Join(g.dir, text)
	}
	if filepath.IsLocal(text) {
		return source, filepath.Clean(text)
	}
	return source, filepath.Base(source)
}

// addListed adds one item of "files": a file, a folder or a glob.
func (g *gatherer) addListed(text string) error {
	if text == "" {
		return errors.New("a path is empty")
	}
	source, name := g.resolve(text)
	info, err := os.Stat(source)
	var found int
	switch {
	case err == nil && !info.IsDir() && g.leftovers.has(name):
		g.unshipped = append(g.unshipped, g.at.errorf("%.200q is not shipped, since pulls write it; "+
			"if a solver also reads it, ship it under another name and copy it in the command", text))
		return nil
	case err == nil && !info.IsDir():
		return g.addFile(source, name, info)
	case err == nil:
		found, err = g.addFolder(source, name, nil)
	case strings.ContainsAny(text, "*?[{"):
		found, err = g.addGlob(text)
	default:
		return g.missing(text, err)
	}
	if err == nil && found == 0 {
		return fmt.Errorf("%.200q has no file to ship (paths are relative to %s)", text, g.dir)
	}
	return err
}

// missing explains why a path could not be found.
func (g *gatherer) missing(text string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%.200q: %w", text, withoutPath(err))
	}
	source, _ := g.resolve(text)
	siblings, _ := os.ReadDir(filepath.Dir(source)) // Ignore the error: the names only serve to suggest a spelling.
	var names []string
	for _, sibling := range siblings {
		if sibling.Name() != filepath.Base(source) {
			names = append(names, sibling.Name())
		}
	}
	return fmt.Errorf("%.200q does not exist%s; paths are relative to %s", text, spec.DidYouMean(filepath.Base(source), names), g.dir)
}

func (g *gatherer) addFile(source, name string, info fs.FileInfo) error {
	key := name
	if g.forInstances {
		key = source
	}
	earlier, taken := g.inputs[key]
	switch {
	case taken && os.SameFile(earlier.info, info), !g.forInstances && g.claimed[source]:
		return nil
	case taken:
		return fmt.Errorf("%q and %q (line %d) would both be %q in a pull's directory", source, earlier.source, earlier.origin.line, name)
	case g.forInstances && len(g.inputs) == spec.MaxInstances:
		return fmt.Errorf("there are more than %d instances, which is the limit; split the set", spec.MaxInstances)
	case !g.forInstances && len(g.inputs) == spec.MaxFiles:
		return fmt.Errorf("the inputs pass the limit of %d files; ship an archive, or use a path that all workers share", spec.MaxFiles)
	}
	g.inputs[key] = input{source: source, name: name, info: info, origin: g.at}
	return checkShippable(source, info, spec.MaxFileBytes)
}

func checkShippable(source string, info fs.FileInfo, maxBytes int64) error {
	switch {
	case !info.Mode().IsRegular():
		return fmt.Errorf("%q is not a regular file", source)
	case isCredential(source, info):
		return fmt.Errorf("%q holds a coordinator's tokens, which no worker or solver may get", source)
	case info.Size() > maxBytes:
		return fmt.Errorf("%q passes the limit of %d GiB", source, maxBytes>>30)
	}
	return nil
}
