package portfolio

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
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

// localFile is a file of the study, with where it lies and where the portfolio names it.
type localFile struct {
	file   *jackpotv1.File
	source string
	origin origin
}

// Files yields every file of the study with its local path: inputs, instances, the start and exports.
func (p *Portfolio) Files() iter.Seq2[*jackpotv1.File, string] {
	return func(yield func(*jackpotv1.File, string) bool) {
		for _, local := range p.local {
			if !yield(local.file, local.source) {
				return
			}
		}
	}
}

// newFile gives a file a blank hash, so that a mistake elsewhere is reported before gigabytes are read.
func (p *Portfolio) newFile(found input) *jackpotv1.File {
	file := &jackpotv1.File{Path: found.name, Sha256: hex.EncodeToString(make([]byte, sha256.Size)), Executable: found.info.Mode()&0o111 != 0}
	p.local = append(p.local, localFile{file, found.source, found.origin})
	return file
}

// gatherInputs finds all the files that the portfolio names.
func (p *Portfolio) gatherInputs(dir string, listed paths, outputs []string) error {
	if len(listed.files) > spec.MaxFiles {
		return p.originOf("files").errorf("there are %d files; the limit is %d", len(listed.files), spec.MaxFiles)
	}
	arms, err := spec.Expand(p.Study.GetSpec())
	if err != nil {
		return err
	}
	p.Sources = map[string]string{}
	g := &gatherer{dir: dir, inputs: map[string]input{}, private: map[string]bool{}, claimed: map[string]bool{}, leftovers: leftoversOf(arms)}
	for _, path := range append([]string{p.Path}, outputs...) {
		if info, err := os.Stat(path); err == nil {
			g.excluded = append(g.excluded, info)
		}
	}
	err = cmp.Or(p.findStart(g), p.findLessons(g, listed.lessons), p.gatherInstances(g, listed), g.addAll(listed.files), p.addSolverInputs(g))
	if err != nil {
		return err
	}
	for _, hint := range g.unshipped[:min(len(g.unshipped), maxHints)] {
		p.Hints = append(p.Hints, p.place(hint).Error())
	}
	for i, name := range slices.Sorted(maps.Keys(g.inputs)) {
		found := g.inputs[name]
		p.Sources[name], p.origins[fmt.Sprintf("files[%d]", i)] = found.source, found.origin
		p.Study.Spec.Files = append(p.Study.Spec.Files, p.newFile(found))
	}
	return nil
}

func (g *gatherer) addAll(items []entry) error {
	for _, item := range items {
		text, err := item.text()
		if err != nil {
			return err
		}
		g.at = item.origin
		if err := g.addListed(text); err != nil {
			return item.errorf("%v", err)
		}
	}
	return nil
}

// findSingle finds a file that is no input of the pulls.
func (g *gatherer) findSingle(text string, at origin, maxBytes int64) (input, error) {
	source, _ := g.resolve(text)
	info, err := os.Stat(source)
	if err != nil {
		return input{}, at.errorf("%v", g.missing(text, err))
	}
	if err := checkShippable(source, info, maxBytes); err != nil {
		return input{}, at.errorf("%v", err)
	}
	return input{source: source, name: filepath.Base(source), info: info, origin: at}, nil
}

func (p *Portfolio) findStart(g *gatherer) error {
	start := p.Study.GetSpec().GetStart()
	if start == nil {
		return nil
	}
	found, err := g.findSingle(start.GetSolution().GetPath(), p.originOf("start.solution"), spec.MaxSolutionBytes)
	if err == nil {
		p.StartSource, start.Solution = found.source, p.newFile(found)
	}
	return err
}

// findLessons takes each item for an export where it is a file or is named like one, and else for a study.
func (p *Portfolio) findLessons(g *gatherer, items []entry) error {
	for i, item := range items {
		text, err := item.text()
		if err != nil {
			return err
		}
		lesson := &jackpotv1.Lesson{Source: &jackpotv1.Lesson_Study{Study: text}}
		source, _ := g.resolve(text)
		if info, err := os.Stat(source); err == nil && !info.IsDir() || strings.HasSuffix(text, ".csv") || strings.HasSuffix(text, ".csv.gz") {
			found, err := g.findSingle(text, item.origin, spec.MaxFileBytes)
			if err != nil {
				return err
			}
			lesson.Source, g.excluded = &jackpotv1.Lesson_Export{Export: p.newFile(found)}, append(g.excluded, found.info)
		}
		p.origins[fmt.Sprintf("learn_from[%d]", i)] = item.origin
		p.Study.Spec.LearnFrom = append(p.Study.Spec.LearnFrom, lesson)
	}
	return nil
}

// addSolverInputs ships the built-in solvers' inputs, and names them as the pulls will see them.
func (p *Portfolio) addSolverInputs(g *gatherer) (err error) {
	for i, arm := range p.Study.GetSpec().GetArms() {
		_, isBuiltin := builtin.Lookup(arm.GetSolver())
		if instance := arm.GetParams()[builtin.InstanceKey]; isBuiltin && instance != "" && !spec.UsesInstance(arm) {
			g.at = p.originOf(armField(i) + ".params." + builtin.InstanceKey)
			if arm.Params[builtin.InstanceKey], err = g.addSolverInput(instance); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Portfolio) hashInputs() (err error) {
	for _, local := range p.local {
		if local.file.Sha256, err = hashFile(local.source); err != nil {
			return local.origin.errorf("%v", err)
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
