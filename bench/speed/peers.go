package main

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

//go:embed optuna_rate.py
var optunaScript string

// optuna is the rate of trials with a trivial objective, or zero where Optuna is not installed.
func (b *bench) optuna(storage string) float64 {
	if exec.CommandContext(b.ctx, b.python, "-c", "import optuna").Run() != nil {
		return 0
	}
	var stdout bytes.Buffer
	command := exec.CommandContext(b.ctx, b.python, "-c", optunaScript, storage)
	command.Dir, command.Stdout = b.newDir(), &stdout
	b.time(command)
	return get(strconv.ParseFloat(strings.TrimSpace(stdout.String()), 64))
}

// launcher is the rate at which a program such as xargs runs `echo`, or zero where it is not installed.
func (b *bench) launcher(runs int, program string, args ...string) float64 {
	if _, err := exec.LookPath(program); err != nil {
		return 0
	}
	command := exec.CommandContext(b.ctx, program, append(args, "echo")...)
	command.Stdin = strings.NewReader(strings.Repeat("1\n", runs))
	return float64(runs) / b.time(command).Seconds()
}

// syncs is how often a second the disk makes a small write durable. A commit takes two.
func (b *bench) syncs() float64 {
	file := get(os.Create(filepath.Join(b.newDir(), "file")))
	defer file.Close()
	return rateOf(1, time.Second, func(_ int, count int64) {
		get(file.WriteAt(binary.BigEndian.AppendUint64(nil, uint64(count)), 0))
		check(file.Sync())
	})
}

// rateOf repeats a step on several goroutines for a time. Each call gets its goroutine's number,
// and how many calls that one has made.
func rateOf(goroutines int, length time.Duration, step func(goroutine int, count int64)) float64 {
	var total atomic.Int64
	var over atomic.Bool
	var failed atomic.Value
	var group sync.WaitGroup
	start := time.Now()
	time.AfterFunc(length, func() { over.Store(true) })
	for goroutine := range goroutines {
		group.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					failed.Store(&cause)
				}
			}()
			count := int64(0)
			for ; !over.Load(); count++ {
				step(goroutine, count)
			}
			total.Add(count)
		})
	}
	group.Wait()
	if cause, isSet := failed.Load().(*any); isSet {
		panic(*cause)
	}
	return float64(total.Load()) / time.Since(start).Seconds()
}
