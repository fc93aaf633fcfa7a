// Package harness runs the real jackpot binary for tests: it builds it, starts coordinators, workers
// and clients in temporary directories, and ends them with the test.
//
//	box := harness.New(t)
//	box.Write("p.yaml", portfolio)
//	box.Serve().Worker("--slots", "2")
//	study := box.Expect(0, "submit", "p.yaml", "--wait", "--json").Study()
package harness

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

var (
	moduleRoot = sync.OnceValues(findRoot)
	binary     = sync.OnceValues(build)
)

// Binary is the path of a jackpot built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatalf("build jackpot: %v", err)
	}
	return path
}

// Root is the directory of this checkout.
func Root(t testing.TB) string {
	t.Helper()
	root, err := moduleRoot()
	if err != nil {
		t.Fatalf("find the checkout: %v", err)
	}
	return root
}

func findRoot() (string, error) {
	modFile, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(modFile))), err
}

// build keeps one binary per checkout and GOFLAGS in the user's cache. Go links it anew only where the
// sources changed, and a lock lets the packages of one test run share that work.
func build() (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "jackpot-test", fmt.Sprintf("%.8x", sha256.Sum256([]byte(root+os.Getenv("GOFLAGS")))))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}

	path := filepath.Join(dir, "jackpot")
	compile := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./cmd/jackpot")
	compile.Dir = root
	if output, err := compile.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, dependOnSources(root)
}

// dependOnSources lists every source directory. `go test` caches a result by the files that the
// test process itself looked at, and would otherwise keep a pass after the binary has changed.
func dependOnSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != root && entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		return err
	})
}
