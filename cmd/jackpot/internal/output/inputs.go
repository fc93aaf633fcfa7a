package output

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/jackpot-search/jackpot/internal/portfolio"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// InputAt names the input of a stored study that a path leads to, or is empty. A study does not
// record where its inputs came from, so one is recognized by its content or, in case it has been
// edited since, by its place below the working directory or beside a portfolio.
func InputAt(path string, study *jackpotv1.StudySpec) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	roots, hash := rootsOf(path), sync.OnceValue(func() string { return hashOf(path) })
	inPlace := func(file *jackpotv1.File) bool {
		return slices.ContainsFunc(roots, func(root string) bool { return Same(path, filepath.Join(root, file.GetPath())) })
	}
	for _, file := range study.GetFiles() {
		if inPlace(file) || info.Size() > 0 && file.GetSha256() == hash() {
			return file.GetPath()
		}
	}
	// The start is often a copy of an earlier result, which may be replaced: here the name must match too.
	start := study.GetStart().GetSolution()
	if start != nil && (inPlace(start) || filepath.Base(resolve(path)) == filepath.Base(start.GetPath()) && start.GetSha256() == hash()) {
		return start.GetPath()
	}
	return ""
}

// rootsOf lists the working directory, and the directories above a file that hold a portfolio.
func rootsOf(path string) []string {
	roots := []string{"."}
	for _, dir := range []string{resolve(filepath.Dir(path)), filepath.Dir(resolve(path))} {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			entries, _ := os.ReadDir(dir) // A directory that cannot be read is no portfolio's.
			if !slices.Contains(roots, dir) && slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
				extension := filepath.Ext(entry.Name())
				return (extension == ".yaml" || extension == ".yml") && portfolio.Resembles(filepath.Join(dir, entry.Name()))
			}) {
				roots = append(roots, dir)
			}
		}
	}
	return roots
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
