package history

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// pullRows is the format with one row per pull.
type pullRows struct {
	// marks adds the column "confirmed".
	values, marks bool
	params        []string
	// outcome and its word are those of the last row, which the next mostly shares.
	outcome jackpotv1.Outcome
	word    string
}

func (r *pullRows) header(first *jackpotv1.ListPullsResponse) string {
	columns := []string{"arm", "seed", "value", "seconds", "outcome"}
	r.params = first.GetChosenKeys()
	for _, key := range r.params {
		// `jackpot simulate` reads these two columns as another kind of trace.
		if slices.Contains(columns, key) || key == "run" || key == "instance" || r.marks && key == "confirmed" {
			key = "{" + key + "}"
		}
		columns = append(columns, textCell(key))
	}
	if r.marks {
		columns = append(columns, "confirmed")
	}
	return strings.Join(columns, ",") + "\n"
}

func (r *pullRows) appendRows(row []byte, p pull) []byte {
	if p.outcome != r.outcome {
		r.outcome, r.word = p.outcome, wording.Outcome(p.outcome)
	}
	row = p.appendArmAndSeed(row)
	if r.values {
		row = appendValue(row, p.value)
	}
	row = append(append(appendSeconds(append(row, ','), p.seconds), ','), r.word...)
	for _, key := range r.params {
		row = append(append(row, ','), p.chosen[key]...)
	}
	if r.marks {
		if row = append(row, ','); !math.IsNaN(p.value) {
			row = strconv.AppendBool(row, !p.unconfirmed)
		}
	}
	return append(row, '\n')
}

// progressRows is the format of an anytime trace.
type progressRows struct{ goal jackpotv1.Goal }

func (progressRows) header(*jackpotv1.ListPullsResponse) string { return "arm,run,seconds,value\n" }

func (r progressRows) appendRows(rows []byte, p pull) []byte {
	add := func(seconds float32, value float64) {
		rows = append(appendValue(append(appendSeconds(p.appendArmAndSeed(rows), seconds), ','), value), '\n')
	}
	// The pull's own value ends its curve. What it printed beyond that, or before it failed, did not count.
	if !math.IsNaN(p.value) {
		reached := p.seconds
		for i, value := range p.curve.GetValues() {
			seconds := min(p.curve.GetSeconds()[i], p.seconds)
			if value == p.value {
				reached = seconds
			}
			if !spec.Better(r.goal, p.value, value) {
				break
			}
			add(seconds, value)
		}
		add(reached, p.value)
	}
	add(p.seconds, math.NaN())
	return rows
}

func (p pull) appendArmAndSeed(row []byte) []byte {
	return append(strconv.AppendInt(append(append(row, p.arm...), ','), int64(p.seed), 10), ',')
}

func appendValue(row []byte, value float64) []byte {
	if math.IsNaN(value) {
		return row
	}
	return append(row, spec.FormatValue(value)...)
}

func appendSeconds(row []byte, seconds float32) []byte {
	return strconv.AppendFloat(row, float64(seconds), 'f', -1, 32)
}
