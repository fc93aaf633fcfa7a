// Speed prints the table of docs/performance.md: jackpot's overhead through each interface, beside
// a peer or a limit from the same run. Run it from a checkout, on an idle machine:
//
//	go run ./bench/speed [-only REGEXP] [-python PYTHON-WITH-OPTUNA]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"time"

	"github.com/dustin/go-humanize"
)

// measurements are the table's parts, by the names that -only matches.
var measurements = []struct {
	name    string
	measure func(*bench)
}{
	{"in-process", (*bench).inProcess},
	{"rcpspmax", (*bench).rcpspmax},
	{"commands", (*bench).commands},
	{"residents", (*bench).residents},
	{"ask", (*bench).askAndTell},
	{"python", (*bench).pythonPackage},
	{"history", (*bench).longHistory},
	{"isolation", (*bench).isolation},
	{"ended", (*bench).endedStudies},
	{"inputs", (*bench).manyInputs},
	{"fleet", (*bench).largeFleets},
	{"set", (*bench).largeSet},
	{"progress", (*bench).fleetProgress},
	{"improvements", (*bench).manyImprovements},
	{"start", (*bench).startToExit},
	{"policies", (*bench).policies},
	{"decisions", (*bench).decisions},
}

// bench is one run of the table.
type bench struct {
	ctx      context.Context
	binary   string
	scratch  string
	python   string
	instance string
	slots    int
	// length is how long a rate is measured.
	length time.Duration
}

// failure ends a run through panic, so that deferred calls stop its processes.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// catch, when deferred, turns a failure into an error.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.error
	default:
		panic(cause)
	}
}

func get[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	b := &bench{slots: runtime.GOMAXPROCS(0)}
	only := flag.String("only", "", "run only the parts that match this `regexp`")
	resident := flag.Bool("resident", false, "act as the resident solver that the table measures")
	improvements := flag.Int("improve", 0, "act as the solver that prints this many improvements")
	flag.StringVar(&b.python, "python", "python3", "a Python that has Optuna")
	flag.StringVar(&b.instance, "instance", "", "an RCPSP/max `file`; by default a generated one of 30 activities")
	flag.DurationVar(&b.length, "length", 5*time.Second, "how long each rate is measured")
	flag.Parse()
	run := func() error { return b.run(*only) }
	if *resident {
		run = serveResident
	}
	if *improvements > 0 {
		run = func() error { return printImprovements(*improvements) }
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(only string) (err error) {
	defer catch(&err)
	wanted := get(regexp.Compile(only))
	var stop func()
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	b.scratch = get(os.MkdirTemp("", "jackpot-speed-"))
	defer os.RemoveAll(b.scratch)
	b.binary = filepath.Join(b.scratch, "jackpot")
	b.time(exec.CommandContext(b.ctx, "go", "build", "-o", b.binary, "github.com/jackpot-search/jackpot/cmd/jackpot"))

	fmt.Printf("| path | measured | peer or limit | ratio |\n| --- | --- | --- | --- |\n")
	for _, part := range measurements {
		if wanted.MatchString(part.name) {
			part.measure(b)
		}
	}
	return nil
}

func row(path, measured, peer, ratio string) {
	fmt.Printf("| %s | %s | %s | %s |\n", path, measured, peer, ratio)
}

// rateRow compares two rates. A peer's rate of zero means that it is not installed.
func rateRow(path string, rate float64, peer string, peerRate float64) {
	if peerRate == 0 {
		row(path, perSecond(rate), peer+": not installed", "")
		return
	}
	row(path, perSecond(rate), peer+": "+perSecond(peerRate), times(rate/peerRate))
}

func perSecond(rate float64) string { return humanize.Comma(int64(rate)) + "/s" }

func times(ratio float64) string {
	if ratio >= 100 {
		return humanize.Comma(int64(ratio))
	}
	return fmt.Sprintf("%.2f", ratio)
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func milliseconds(duration time.Duration) string {
	return fmt.Sprintf("%.0f ms", float64(duration)/float64(time.Millisecond))
}
