package portfolio

import (
	"regexp"
	"strings"

	"github.com/jackpot-search/jackpot/internal/spec"
)

// leftovers recognizes the files that pulls write. Running a solver by hand leaves them beside the
// inputs, and one that was shipped would pass for the result of a pull that wrote nothing.
type leftovers struct {
	exact map[string]bool
	// numbered has the paths with anyNumber in place of a seed or a best value.
	numbered map[string]bool
	// perInstance has the paths with {instance} in them.
	perInstance map[string]bool
}

// anyNumber stands for a number in a path, which can have no NUL of its own.
const anyNumber = "\x00"

func leftoversOf(arms []spec.Arm) leftovers {
	l := leftovers{exact: map[string]bool{}, numbered: map[string]bool{}, perInstance: map[string]bool{}}
	for _, arm := range arms {
		for _, output := range spec.OutputFiles(arm.Def) {
			if len(output) > spec.MaxPathBytes {
				return l // Validation will refuse the study.
			}
			name := spec.Substitute(output, func(word string) (string, bool) {
				if value, isParam := arm.Def.GetParams()[word]; isParam {
					return value[:min(len(value), spec.MaxPathBytes+1)], true
				}
				return anyNumber, word != spec.InstancePlaceholder
			})
			switch {
			case len(name) > spec.MaxPathBytes:
				return l
			case strings.Contains(name, "{"+spec.InstancePlaceholder+"}"):
				l.perInstance[name] = true
			case !strings.Contains(name, anyNumber):
				l.exact[name] = true
			default:
				l.numbered[name] = true
			}
		}
	}
	return l
}

func (l leftovers) has(name string) bool {
	for numbered := range l.numbered {
		if prefix, _, _ := strings.Cut(numbered, anyNumber); !strings.HasPrefix(name, prefix) {
			continue
		}
		pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(numbered), anyNumber, `-?\d+(?:\.\d+)?`) + "$"
		if matched, _ := regexp.MatchString(pattern, name); matched { // Quoted text always compiles.
			return true
		}
	}
	return l.exact[name]
}
