package portfolio

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/builtin"
	"github.com/jackpot-search/jackpot/proto/client"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

var blankHash = hex.EncodeToString(make([]byte, sha256.Size))

// input is a local file to ship.
type input struct {
	source string
	info   fs.FileInfo
	origin origin
}

// gatherer finds the files that a portfolio names.
type gatherer struct {
	// dir is the portfolio's folder, absolute and free of links.
	dir string
	// inputs maps a path in the pull's directory to its file.
	inputs map[string]input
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

// gatherInputs lists the study's files. Their hashes are blank, so that a mistake elsewhere is
// reported before gigabytes are read.
func (p *Portfolio) gatherInputs(dir string, listed []entry, outputs []string) error {
	if len(listed) > spec.MaxFiles {
		return p.originOf("files").errorf("there are %d files; the limit is %d", len(listed), spec.MaxFiles)
	}
	g := &gatherer{dir: dir, inputs: map[string]input{}, private: map[string]bool{}}
	for _, path := range append([]string{p.Path}, outputs...) {
		if info, err := os.Stat(path); err == nil {
			g.excluded = append(g.excluded, info)
		}
	}
	arms, err := spec.Expand(p.Study.GetSpec())
	if err != nil {
		return err
	}
	g.leftovers = leftoversOf(arms)

	for _, item := range listed {
		text, err := item.text()
		if err != nil {
			return err
		}
		g.at = item.origin
		if err := g.addListed(text); err != nil {
			return item.errorf("%v", err)
		}
	}
	if err := cmp.Or(p.addInstances(g), p.findStart(g)); err != nil {
		return err
	}

	for _, hint := range g.unshipped[:min(len(g.unshipped), maxHints)] {
		p.Hints = append(p.Hints, p.place(hint).Error())
	}

	p.Sources = make(map[string]string, len(g.inputs))
	for i, name := range slices.Sorted(maps.Keys(g.inputs)) {
		found := g.inputs[name]
		p.Sources[name], p.origins[fileField(i)] = found.source, found.origin
		p.Study.Spec.Files = append(p.Study.Spec.Files, &jackpotv1.File{Path: name, Sha256: blankHash, Executable: found.info.Mode()&0o111 != 0})
	}
	return nil
}

func fileField(index int) string { return fmt.Sprintf("files[%d]", index) }

// findStart finds the start's solution. It is no input: pulls get it only as {incumbent}.
func (p *Portfolio) findStart(g *gatherer) error {
	file, at := p.Study.GetSpec().GetStart().GetSolution(), p.originOf("start.solution")
	if file == nil {
		return nil
	}
	source, _ := g.resolve(file.GetPath())
	info, err := os.Stat(source)
	if err != nil {
		return at.errorf("%v", g.missing(file.GetPath(), err))
	}
	if err := checkShippable(source, info, spec.MaxSolutionBytes); err != nil {
		return at.errorf("%v", err)
	}
	p.StartSource, file.Path, file.Sha256 = source, filepath.Base(source), blankHash
	return nil
}

// addInstances ships the built-in solvers' inputs, and names them as the pulls will see them.
func (p *Portfolio) addInstances(g *gatherer) (err error) {
	for i, arm := range p.Study.GetSpec().GetArms() {
		if _, isBuiltin := builtin.Lookup(arm.GetSolver()); !isBuiltin {
			continue
		}
		if instance := arm.GetParams()[builtin.InstanceKey]; instance != "" {
			g.at = p.originOf(armField(i) + ".params." + builtin.InstanceKey)
			if arm.Params[builtin.InstanceKey], err = g.addInstance(instance); err != nil {
				return err
			}
		}
		for number, axis := range arm.GetGrid() {
			if axis.GetKey() != builtin.InstanceKey {
				continue
			}
			g.at = p.originOf(fmt.Sprintf("%s.grid[%d]", armField(i), number))
			for j, instance := range axis.GetValues() {
				if axis.Values[j], err = g.addInstance(instance); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (g *gatherer) addInstance(text string) (name string, err error) {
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
		found, err = g.sweepFolder(source, name, nil)
	case strings.ContainsAny(text, "*?[{"):
		found, err = g.sweepGlob(text)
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
	siblings, _ := os.ReadDir(filepath.Dir(source)) // Without them there is just no suggestion.
	var names []string
	for _, sibling := range siblings {
		if sibling.Name() != filepath.Base(source) {
			names = append(names, sibling.Name())
		}
	}
	return fmt.Errorf("%.200q does not exist%s; paths are relative to %s", text, spec.DidYouMean(filepath.Base(source), names), g.dir)
}

func (g *gatherer) addFile(source, name string, info fs.FileInfo) error {
	earlier, taken := g.inputs[name]
	switch {
	case taken && os.SameFile(earlier.info, info):
		return nil
	case taken:
		return fmt.Errorf("%q and %q (line %d) would both be %q in a pull's directory", source, earlier.source, earlier.origin.line, name)
	case len(g.inputs) == spec.MaxFiles:
		return fmt.Errorf("the inputs pass the limit of %d files; ship an archive, or use a path that all workers share", spec.MaxFiles)
	}
	g.inputs[name] = input{source: source, info: info, origin: g.at}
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

func (p *Portfolio) hashInputs() (err error) {
	for i, file := range p.Study.GetSpec().GetFiles() {
		if file.Sha256, err = hashFile(p.Sources[file.GetPath()]); err != nil {
			return p.originOf(fileField(i)).errorf("%v", err)
		}
	}
	if file := p.Study.GetSpec().GetStart().GetSolution(); file != nil {
		if file.Sha256, err = hashFile(p.StartSource); err != nil {
			return p.originOf("start.solution").errorf("%v", err)
		}
	}
	return nil
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return client.Hash(file)
}
