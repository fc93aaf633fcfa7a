package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

//go:embed python_rate.py
var pythonScript string

// pythonPackage compares the package of this checkout with Optuna, under the same Python.
func (b *bench) pythonPackage() {
	const optimizedPulls, askedPulls = 300_000, 20_000
	module := get(exec.CommandContext(b.ctx, "go", "env", "GOMOD").Output())
	source := filepath.Join(filepath.Dir(strings.TrimSpace(string(module))), "python", "src")
	rate := func(dir, path, search string, pulls int) float64 {
		var stdout bytes.Buffer
		command := exec.CommandContext(b.ctx, b.python, "-c", pythonScript, path, search, strconv.Itoa(pulls))
		command.Dir, command.Stdout = dir, &stdout
		command.Env = append(command.Environ(), "PYTHONPATH="+source, "JACKPOT_BINARY="+b.binary)
		b.time(command)
		return get(strconv.ParseFloat(strings.TrimSpace(stdout.String()), 64))
	}
	c := b.serve(b.newDir())
	defer c.kill()
	memory, journal := b.optuna("memory"), b.optuna("journal")
	for _, search := range []string{"grid", "ranges"} {
		rateRow(fmt.Sprintf("Python's `optimize`, with `%s`", search),
			rate(b.newDir(), "optimize", search, optimizedPulls), "Optuna, in memory", memory)
		rateRow(fmt.Sprintf("Python's `ask`, then `tell`, one client, with `%s`", search),
			rate(c.dir, "ask", search, askedPulls), "Optuna, journal file", journal)
	}
}
