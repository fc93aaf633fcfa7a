package portfolio

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	maxHints = 10
	// maxHintBytes bounds the text that is searched for paths, so that a huge grid costs no more
	// than a small one. Its first arms show the same mistakes as the rest.
	maxHintBytes = 256 << 10
)

// hinter looks for likely mistakes in a valid study.
type hinter struct {
	*Portfolio
	dir string
	// shipped has the inputs and their folders.
	shipped map[string]bool
	// considered has the paths that need no second look.
	considered map[string]bool
}

func (p *Portfolio) addHints(dir string) error {
	arms, err := spec.Expand(p.Study.GetSpec())
	if err != nil {
		return err
	}
	h := hinter{Portfolio: p, dir: dir, shipped: map[string]bool{".": true}, considered: map[string]bool{}}
	for name := range p.Sources {
		for ; name != "."; name = path.Dir(name) {
			h.shipped[name] = true
		}
	}
	h.checkShared()
	h.checkGap()
	for i, arm := range p.Study.GetSpec().GetArms() {
		if spec.KindOf(arm) == spec.Command && len(p.Hints) < maxHints {
			h.checkUse(arm, armField(i))
		}
	}
	searched := 0
	for _, arm := range arms {
		if searched < maxHintBytes {
			searched += h.checkPaths(arm.Def, armField(arm.Source))
		}
	}
	return nil
}

func (h hinter) hint(field, format string, args ...any) {
	if len(h.Hints) < maxHints {
		h.Hints = append(h.Hints, h.Locate(field, fmt.Sprintf(format, args...)).Error())
	}
}

// checkShared looks for a key at the top that none of the arms can inherit.
func (h hinter) checkShared() {
	inheritable := h.inheritableKeys(&jackpotv1.Arm{})
	for _, name := range slices.Sorted(maps.Keys(inheritable)) {
		field := inheritable[name].field
		takes := func(arm *jackpotv1.Arm) bool { return spec.KindOf(arm).Takes(field) }
		if _, isSet := h.origins[field]; isSet && !slices.ContainsFunc(h.Study.GetSpec().GetArms(), takes) {
			h.hint(field, "this has no effect, as no arm is of a kind that takes it")
		}
	}
}

func (h hinter) checkGap() {
	if study := h.Study.GetSpec(); study.GetBudget().Gap != nil && !spec.HasBound(study) {
		h.hint("budget.gap", "this has no effect, as no arm has a bound")
	}
}

// checkUse looks for a command whose pulls, or whose grid's arms, would all be the same.
func (h hinter) checkUse(arm *jackpotv1.Arm, field string) {
	used := spec.UsedPlaceholders(arm)
	if !used[spec.SeedPlaceholder] && !strings.Contains(arm.GetCommand(), spec.SeedVariable) {
		h.hint(field+".command", "arm %q never uses {seed}; unless its solver reads JACKPOT_SEED, pulls repeat or cannot be reproduced", arm.GetName())
	}
	if len(h.Study.GetSpec().GetInstances()) > 0 && !used[spec.InstancePlaceholder] {
		h.hint(field+".command", "arm %q never uses {instance}; unless it finds the file by itself, it solves one problem for all", arm.GetName())
	}
	for i, axis := range arm.GetGrid() {
		if !used[axis.GetKey()] && !spec.SetsResources(arm, axis.GetKey()) {
			h.hint(fmt.Sprintf("%s.grid[%d]", field, i), "nothing in arm %q uses {%s}, so all its values run the same command", arm.GetName(), axis.GetKey())
		}
	}
	for i, span := range arm.GetRanges() {
		if !used[span.GetKey()] {
			h.hint(fmt.Sprintf("%s.ranges[%d]", field, i), "nothing in arm %q uses {%s}, so all its values run the same command", arm.GetName(), span.GetKey())
		}
	}
}

// checkPaths looks for paths that work beside the portfolio but not in a pull's directory. It
// returns the size of what it searched.
func (h hinter) checkPaths(arm *jackpotv1.Arm, field string) (searched int) {
	values := spec.Values{Params: arm.GetParams()}
	written := map[string]string{}
	maps.Copy(written, arm.GetTemplates())
	for _, output := range spec.OutputFiles(arm) {
		written[spec.Fill(output, values)] = ""
	}
	for key, text := range spec.FilledTexts(arm) {
		text = spec.Fill(text, values)
		searched += len(key) + len(text)
		if key == "solution" || key == "objective_from" {
			text = path.Dir(text)
		}
		for _, name := range pathsIn(text) {
			if _, isWritten := written[path.Clean(name)]; !isWritten {
				h.checkPath(name, field+"."+key)
			}
		}
	}
	return searched
}

// pathsIn lists what could be a path in a word: all of it, or a part, as in --in=x or a script.
func pathsIn(word string) []string {
	parts := strings.FieldsFunc(word, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`=,;:|&<>()'"`, r) })
	return slices.Insert(parts, 0, word)
}

func (h hinter) checkPath(name, field string) {
	clean := path.Clean(name)
	if path.IsAbs(name) || path.Base(clean) == ".." || h.shipped[clean] || h.considered[clean] || len(h.considered) > spec.MaxFiles {
		return
	}
	h.considered[clean] = true
	if _, err := os.Stat(filepath.Join(h.dir, name)); err != nil {
		return
	}
	if _, err := exec.LookPath(name); err == nil && !strings.Contains(name, "/") {
		return // The word names an installed program, which a local file of that name does not replace.
	}
	if filepath.IsLocal(name) {
		h.hint(field, "%q is beside the portfolio but not in files, so it will not be in a pull's directory", name)
	} else {
		h.hint(field, "%q leads out of a pull's directory; with it in files, pulls find it as %q", name, path.Base(name))
	}
}
