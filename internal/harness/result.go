package harness

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// Result is how a process ended.
type Result struct {
	// Exit is -1 where a signal killed it.
	Exit           int
	Stdout, Stderr string

	t       testing.TB
	command string
}

// Study is the object that --json prints.
type Study struct {
	Name, State, Message string
	EndReason            string `json:"end_reason"`
	Pulls                int64
	Best                 *struct {
		Value float64
		Arm   string
		Seed  int32
	}
	Arms []struct {
		Name  string
		Pulls int64
		Share float64
	}
}

func (r Result) String() string {
	return fmt.Sprintf("%s exited with %d\n--- stdout\n%s--- stderr\n%s", r.command, r.Exit, r.Stdout, r.Stderr)
}

// Expect ends the test unless the process exited with the given status.
func (r Result) Expect(status int) Result {
	r.t.Helper()
	if r.Exit != status {
		r.t.Fatalf("want exit status %d, but %s", status, r)
	}
	return r
}

// Prints fails the test unless stdout has each of the texts.
func (r Result) Prints(texts ...string) Result {
	r.t.Helper()
	return r.has("stdout", r.Stdout, texts)
}

// Says fails the test unless stderr has each of the texts.
func (r Result) Says(texts ...string) Result {
	r.t.Helper()
	return r.has("stderr", r.Stderr, texts)
}

func (r Result) has(stream, content string, texts []string) Result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(content, text) {
			r.t.Errorf("want %q on %s, but %s", text, stream, r)
		}
	}
	return r
}

// Decode reads stdout as one JSON value.
func (r Result) Decode(into any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), into); err != nil {
		r.t.Fatalf("stdout is not the JSON wanted (%v): %s", err, r)
	}
}

// Study reads stdout as a study's JSON.
func (r Result) Study() Study {
	r.t.Helper()
	var study Study
	r.Decode(&study)
	return study
}

// Rows reads stdout as CSV, and leaves out the header.
func (r Result) Rows() [][]string {
	r.t.Helper()
	rows, err := csv.NewReader(strings.NewReader(r.Stdout)).ReadAll()
	if err != nil || len(rows) == 0 {
		r.t.Fatalf("stdout is not CSV (%v): %s", err, r)
	}
	return rows[1:]
}
