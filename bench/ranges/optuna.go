package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

//go:embed optuna_search.py
var optunaScript string

var samplers = []string{"TPE", "joint TPE", "CMA-ES"}

// optuna is a Python process that proposes points. It starts at its first search.
type optuna struct {
	python  string
	process *exec.Cmd
	input   io.WriteCloser
	points  *json.Decoder
}

func (o *optuna) start() (err error) {
	o.process = exec.Command(o.python, "-W", "ignore", "-c", optunaScript)
	o.process.Env, o.process.Stderr = append(os.Environ(), "OMP_NUM_THREADS=1"), os.Stderr
	if o.input, err = o.process.StdinPipe(); err != nil {
		return err
	}
	output, err := o.process.StdoutPipe()
	if err != nil {
		return err
	}
	o.points = json.NewDecoder(output)
	return o.process.Start()
}

// search returns the values of one search's pulls, in order.
func (o *optuna) search(sampler string, p problem, seed uint64, pulls int) (values []float64, err error) {
	if o.process == nil {
		if err := o.start(); err != nil {
			return nil, err
		}
	}
	err = json.NewEncoder(o.input).Encode(map[string]any{"sampler": sampler, "seed": seed, "pulls": pulls, "ranges": p.ranges})
	for seeds := seeded(seed); err == nil && len(values) < pulls; {
		var point []float64
		if err := o.points.Decode(&point); err != nil {
			return nil, fmt.Errorf("%s gave no point; it needs the packages optuna and cmaes: %w", o.python, err)
		}
		values = append(values, p.value(point, seeds.Uint64()))
		_, err = fmt.Fprintln(o.input, values[len(values)-1])
	}
	return values, err
}

func (o *optuna) close() error {
	if o.process == nil {
		return nil
	}
	return errors.Join(o.input.Close(), o.process.Wait())
}
