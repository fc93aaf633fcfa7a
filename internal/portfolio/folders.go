package portfolio

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/jackpot-search/jackpot/internal/datadir"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/proto/client"
)

// Links between folders, and groups in a glob, can each make a search exponential.
const (
	maxVisited      = 50_000
	maxAlternations = 2
)

// addFolder adds the files below a folder, and counts them. Parents are the real paths of the
// folders that it is already in.
func (g *gatherer) addFolder(source, name string, parents []string) (found int, err error) {
	folder, err := realPath(source)
	if err != nil {
		return 0, err
	}
	leadsBack := func(parent string) bool { return strings.HasPrefix(parent+"/", strings.TrimSuffix(folder, "/")+"/") }
	if slices.ContainsFunc(parents, leadsBack) || g.isPrivate(folder) {
		return 0, nil
	}
	children, err := os.ReadDir(folder)
	if err != nil {
		return 0, err
	}
	for _, child := range children {
		count, err := g.addFound(filepath.Join(source, child.Name()), path.Join(name, child.Name()), append(parents, folder))
		if err != nil {
			return 0, err
		}
		found += count
	}
	return found, nil
}

// addGlob adds what a pattern matches, and counts it. As in a shell, wildcards pass over names
// that start with a dot.
func (g *gatherer) addGlob(pattern string) (found int, err error) {
	if strings.Count(pattern, "{") > maxAlternations || len(pattern) > spec.MaxPathBytes {
		return 0, fmt.Errorf("a glob has at most %d bytes and %d {a,b} groups", spec.MaxPathBytes, maxAlternations)
	}
	base, pattern := doublestar.SplitPattern(path.Clean(pattern))
	root, _ := g.resolve(base)
	err = doublestar.GlobWalk(os.DirFS(root), pattern, func(match string, _ fs.DirEntry) error {
		if g.liesInPrivate(root, match) {
			return nil
		}
		source, name := g.resolve(path.Join(base, match))
		parent, err := realPath(filepath.Dir(source))
		if err != nil {
			return err
		}
		count, err := g.addFound(source, name, []string{parent})
		found += count
		return err
	}, doublestar.WithNoFollow(), doublestar.WithNoHidden())
	return found, err
}

// liesInPrivate reports whether root, or a folder between it and a path below it, is private.
func (g *gatherer) liesInPrivate(root, below string) bool {
	folder := filepath.Dir(below)
	return g.isPrivate(filepath.Join(root, folder)) || folder != "." && g.liesInPrivate(root, folder)
}

// addFound adds a file or folder that a folder or a glob led to. Unlike one that the portfolio names,
// it is left out in silence where it cannot be an input.
func (g *gatherer) addFound(source, name string, parents []string) (found int, err error) {
	if g.visited++; g.visited > maxVisited {
		return 0, fmt.Errorf("the folders and globs pass the limit of %d entries", maxVisited)
	}
	if g.forInstances && (g.claimed[source] || strings.HasPrefix(filepath.Base(source), ".")) {
		return 0, nil
	}
	info, err := os.Stat(source)
	switch {
	case os.IsPermission(err):
		return 0, err
	case err != nil || filepath.Base(source) == ".git":
		return 0, nil // Skip broken links, and Git's own files.
	case info.IsDir():
		return g.addFolder(source, name, parents)
	}
	target, err := realPath(source)
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() || g.isExcluded(source) || holdsTokens(target) || isCredential(target, info) || g.leftovers.has(name) {
		return 0, nil
	}
	return 1, g.addFile(source, name, info)
}

// isPrivate reports whether a folder looks like a coordinator's. The portfolio's own folder never
// counts, so that an access file beside the portfolio hides nothing but itself.
func (g *gatherer) isPrivate(folder string) bool {
	private, known := g.private[folder]
	if !known && folder != g.dir {
		children, _ := os.ReadDir(folder) // addFolder reports a folder that cannot be read.
		private = filepath.Base(folder) == ".jackpot" || g.isExcluded(folder) ||
			slices.ContainsFunc(children, func(child fs.DirEntry) bool { return holdsTokens(child.Name()) })
		g.private[folder] = private
	}
	return private
}

func (g *gatherer) isExcluded(path string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(g.excluded, func(other fs.FileInfo) bool { return os.SameFile(info, other) })
}

func holdsTokens(file string) bool {
	name := filepath.Base(file)
	return strings.HasPrefix(name, datadir.Store) || name == datadir.Secrets || filepath.Ext(name) == ".access"
}

// forwardsToDashboard tells the coordinator's page, which holds a token, from a user's of that name.
func forwardsToDashboard(file string) bool {
	if filepath.Base(file) != datadir.Dashboard {
		return false
	}
	_, err := os.Lstat(filepath.Join(filepath.Dir(file), datadir.ViewerAccess))
	return err == nil
}

// isCredential is for a regular file. It knows an access file by its content, whatever its name.
func isCredential(file string, info fs.FileInfo) bool {
	const largestAccessFile = 16 << 10
	target, _ := realPath(file) // Ignore the error: hashing the file will report it.
	if name := filepath.Base(target); name == datadir.Secrets || name == datadir.Store || forwardsToDashboard(target) {
		return true
	}
	if info.Size() > largestAccessFile {
		return false
	}
	_, err := client.ReadAccess(target)
	return err == nil
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
