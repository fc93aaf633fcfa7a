package output

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/jackpot-search/jackpot/internal/portfolio"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// identity tells files apart, whatever links and spellings lead to them.
type identity struct{ device, inode uint64 }

func identify(path string) (id identity, size int64, regular bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return id, 0, false
	}
	stat, known := info.Sys().(*syscall.Stat_t)
	if known {
		id = identity{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev has another type on macOS.
	}
	return id, info.Size(), known
}

// Overwritten lists the names of the local files that writing the paths would replace.
func Overwritten(files map[string]string, paths []string) (names []string) {
	written := map[identity]bool{}
	for _, path := range paths {
		if id, _, exists := identify(path); exists {
			written[id] = true
		}
	}
	for name, file := range files {
		if id, _, exists := identify(file); exists && written[id] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// InputAmong names an input of a stored study that writing the paths would replace, or is empty. A
// study does not record where its inputs came from. One is therefore recognized by its place below
// the working directory or beside a portfolio, or else by its content.
func InputAmong(paths []string, study *jackpotv1.Study) string {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { _, _, exists := identify(path); return !exists })
	if len(paths) == 0 {
		return ""
	}
	return cmp.Or(inputByPlace(paths, study.GetSpec()), inputByContent(paths, study))
}

func inputByPlace(paths []string, study *jackpotv1.StudySpec) string {
	// The spec has the known values, but not their file.
	hasKnown := slices.ContainsFunc(study.GetInstances(), func(instance *jackpotv1.Instance) bool { return instance.Known != nil })
	if hasKnown && len(paths) == 1 && portfolio.HoldsKnown(paths[0], study.GetInstances()) {
		return filepath.Base(paths[0])
	}
	roots := []string{"."}
	for _, path := range portfoliosAbove(paths) {
		roots = append(roots, filepath.Dir(path))
		if !hasKnown || len(paths) > 1 {
			continue
		}
		if folio, err := portfolio.Load(path); err == nil && Same(paths[0], folio.KnownSource) {
			return filepath.Base(folio.KnownSource)
		}
	}
	for _, root := range slices.Compact(roots) {
		places := map[string]string{}
		for _, file := range append(InputsOf(study), study.GetStart().GetSolution()) {
			places[file.GetPath()] = filepath.Join(root, file.GetPath())
		}
		if names := Overwritten(places, paths); names != nil {
			return names[0]
		}
	}
	return ""
}

func inputByContent(paths []string, study *jackpotv1.Study) string {
	inputs, start := InputsOf(study.GetSpec()), study.GetSpec().GetStart().GetSolution()
	byHash := map[string]string{}
	for _, file := range inputs {
		byHash[file.GetSha256()] = file.GetPath()
	}
	// A solver may print its input. Such a file is an earlier result.
	delete(byHash, study.GetStatus().GetBest().GetSolutionSha256())
	for _, pull := range study.GetStatus().GetRunnersUp() {
		delete(byHash, pull.GetSolutionSha256())
	}
	for _, instance := range study.GetStatus().GetInstances() {
		delete(byHash, instance.GetBest().GetSolutionSha256())
	}
	for _, path := range paths {
		_, size, _ := identify(path)
		hash := hashOf(path)
		if name := byHash[hash]; name != "" && size > 0 {
			return name
		}
		// The start is often a copy of an earlier result, which may be replaced: its name must match too.
		if start != nil && start.GetSha256() == hash && filepath.Base(resolve(path)) == filepath.Base(start.GetPath()) {
			return start.GetPath()
		}
	}
	return ""
}

// InputsOf lists a study's files, but for its start solution.
func InputsOf(study *jackpotv1.StudySpec) []*jackpotv1.File {
	files := slices.Clone(study.GetFiles())
	for _, instance := range study.GetInstances() {
		files = append(files, instance.GetFile())
	}
	for _, lesson := range study.GetLearnFrom() {
		if export := lesson.GetExport(); export != nil {
			files = append(files, export)
		}
	}
	return files
}

// portfoliosAbove lists the portfolios in the working directory and in the directories above the paths.
func portfoliosAbove(paths []string) (portfolios []string) {
	dirs, seen := []string{resolve(".")}, map[string]bool{}
	for _, path := range paths {
		dirs = append(dirs, resolve(filepath.Dir(path)), filepath.Dir(resolve(path)))
	}
	for _, dir := range dirs {
		for ; !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			entries, _ := os.ReadDir(dir) // A directory that cannot be read is no portfolio's.
			for _, entry := range entries {
				if path := filepath.Join(dir, entry.Name()); (filepath.Ext(path) == ".yaml" || filepath.Ext(path) == ".yml") && portfolio.Resembles(path) {
					portfolios = append(portfolios, path)
				}
			}
		}
	}
	return portfolios
}

// hashOf is empty for a file that cannot be read.
func hashOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}
