package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// solver is an arm of a portfolio. Its command reads the file "instance", with the extension of its kind.
type solver struct {
	Name      string `json:"name"`
	Command   string `json:"command"`
	Objective string `json:"objective,omitempty"`
	Progress  string `json:"progress,omitempty"`
	ExitCodes []int  `json:"exit_codes,omitempty"`
}

// solversFor goes by an instance's extension. Self is this program.
func solversFor(extension, self string) []solver {
	tours := func(method string) solver {
		return solver{Name: method, Command: fmt.Sprintf("%q %s instance.tsp %s {seed}", self, tourCommand, method), Objective: `^tour {value}`}
	}
	return map[string][]solver{
		".mps": {
			{
				Name: "highs", Command: "highs --threads 1 --random_seed {seed} --time_limit {seconds} instance.mps",
				Objective: `^ +Primal bound +{value}`, Progress: `^ [A-Za-z] +(?:\S+ +){3}\S+% +\S+ +{value}`, ExitCodes: []int{0, 1},
			},
			{
				Name: "scip", Command: "scip -c 'set randomization randomseedshift {seed} read instance.mps optimize quit'",
				Objective: `^Primal Bound +: {value}`, Progress: `e[-+]\d+ \| *{value}`,
			},
			{
				Name: "cbc", Command: "cbc instance.mps -randomSeed {seed} -randomCbcSeed {seed} -solve",
				Objective: `^Objective value: +{value}`, Progress: `Integer solution of {value}`,
			},
		},
		".wcnf": {
			{
				Name: "clasp", Command: "clasp --seed={seed} --rand-freq=0.02 --heuristic=vsids --restart-on-model --save-progress=1 --quiet=2,0 instance.wcnf",
				Objective: `^o {value}`, ExitCodes: []int{0, 1, 10, 11, 30},
			},
			{Name: "toulbar2", Command: "toulbar2 instance.wcnf -seed={seed} -L", Objective: `^New solution: {value}`},
			{Name: "toulbar2-vns", Command: "toulbar2 instance.wcnf -seed={seed} -vns", Objective: `^New solution: {value}`},
		},
		".tsp": {tours("restarts"), tours("kicks"), tours("annealing")},
	}[extension]
}

// line is the command for a shell, with its output unbuffered as it is under jackpot.
func (s solver) line(seed int, length time.Duration) string {
	return "stdbuf -oL " + strings.NewReplacer("{seed}", strconv.Itoa(seed), "{seconds}", fmt.Sprint(length.Seconds())).Replace(s.Command)
}

// scan gives each value of a solver's output to see, as it comes.
func (s solver) scan(output io.Reader, see func(value float64)) error {
	either := s.Objective
	if s.Progress != "" {
		either += "|" + s.Progress
	}
	pattern := regexp.MustCompile(strings.ReplaceAll(either, "{value}", `(-?[\d.]+(?:e[-+]?\d+)?)`))
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, 1<<24)
	for lines.Scan() {
		if match := pattern.FindStringSubmatch(lines.Text()); match != nil {
			if value, err := strconv.ParseFloat(strings.Join(match[1:], ""), 64); err == nil {
				see(value)
			}
		}
	}
	return lines.Err()
}

// none is the value of a contestant without a solution.
var none = math.Inf(1)

// alone runs one solver for the whole budget, and gives its best value at the half and at the end.
func (b *bench) alone(ctx context.Context, dir string, s solver, seed int) (half, whole float64, err error) {
	ctx, cancel := context.WithTimeout(ctx, b.budget)
	defer cancel()
	command := exec.CommandContext(ctx, "sh", "-c", "exec "+s.line(seed, b.budget))
	command.Dir = dir
	output, err := command.StdoutPipe()
	if err != nil {
		return 0, 0, err
	}
	start := time.Now()
	if err := command.Start(); err != nil {
		return 0, 0, err
	}
	half, whole = none, none
	err = s.scan(output, func(value float64) {
		if whole = min(whole, value); time.Since(start) <= b.budget/2 {
			half = whole
		}
	})
	if exit := command.Wait(); exit != nil && ctx.Err() == nil && whole == none {
		return 0, 0, fmt.Errorf("%s: %w", s.Command, exit)
	}
	return half, whole, err
}

// parallel runs shell commands through GNU parallel. Its exit status only counts those that failed.
func parallel(ctx context.Context, dir string, flags, commands []string) error {
	command := exec.CommandContext(ctx, "parallel", append(append([]string{"--will-cite"}, flags...), append([]string{":::"}, commands...)...)...)
	command.Dir, command.Cancel = dir, func() error { return command.Process.Signal(syscall.SIGTERM) }
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		return err
	}
	return nil
}

// evenSplit runs the solvers in turn, each for an equal part of the budget.
func (b *bench) evenSplit(ctx context.Context, dir string, solvers []solver, seed int) (float64, error) {
	length := b.budget / time.Duration(len(solvers))
	var commands []string
	for _, s := range solvers {
		commands = append(commands, fmt.Sprintf("timeout -s KILL %g %s > %s.log", length.Seconds(), s.line(seed, length), s.Name))
	}
	if err := parallel(ctx, dir, []string{"-j1"}, commands); err != nil {
		return 0, err
	}
	best := none
	for _, s := range solvers {
		log, err := os.ReadFile(filepath.Join(dir, s.Name+".log"))
		if err != nil {
			return 0, err
		}
		if err := s.scan(strings.NewReader(string(log)), func(value float64) { best = min(best, value) }); err != nil {
			return 0, err
		}
	}
	return best, nil
}

// study runs jackpot, and gives its best value.
func (b *bench) study(ctx context.Context, dir, goal, file string, solvers []solver, slots int, budget time.Duration) (float64, error) {
	portfolio, err := json.Marshal(map[string]any{
		"goal": goal, "budget": map[string]string{"time": fmt.Sprintf("%gs", budget.Seconds())}, "files": []string{file}, "arms": solvers,
	})
	if err != nil {
		return 0, err
	}
	if err := os.WriteFile(filepath.Join(dir, "p.yaml"), portfolio, 0o600); err != nil {
		return 0, err
	}
	command := exec.CommandContext(ctx, b.binary, "run", "p.yaml", "--json", "--slots", strconv.Itoa(slots))
	command.Dir = dir
	output, err := command.Output()
	const noSolution = 3
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() == noSolution {
		return none, nil
	} else if exited {
		return 0, fmt.Errorf("jackpot: %w\n%s", err, exit.Stderr)
	} else if err != nil {
		return 0, err
	}
	var result struct{ Best struct{ Value float64 } }
	err = json.Unmarshal(output, &result)
	return result.Best.Value, err
}

// folderWith makes a new folder that holds one file.
func (b *bench) folderWith(name string, content []byte) (string, error) {
	dir, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, name), content, 0o600)
}
