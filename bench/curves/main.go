// Curves draws best value against compute as SVG, with a panel for each trace.
//
//	jackpot simulate TRACE... --policy ladder,round-robin --rounds 3,10,30,100 --json | go run ./bench/curves > plot.svg
package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Sizes in pixels.
const (
	panelWidth, plotWidth, plotHeight = 310, 230, 190
	legendWidth                       = 150
)

const bound = "clairvoyant"

// Okabe and Ito's colours, which colour-blind readers can tell apart.
var colours = []string{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"}

//go:embed layout.tmpl
var layout string

type cell struct {
	Trace, Policy string
	Rounds        float64
	MeanBest      float64 `json:"mean_best"`
	Clairvoyant   *cell
}

type figure struct {
	Width  int
	Legend []line
	Panels []panel
}

type panel struct {
	Title string
	Left  int
	X, Y  []tick
	Lines []line
}

type tick struct{ At, Label string }

type line struct {
	Name, Colour, Dashes, Points string
	Left                         int
}

func main() {
	if err := draw(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "curves:", err)
		os.Exit(1)
	}
}

func draw(in io.Reader, out io.Writer) error {
	var simulation struct{ Cells []cell }
	if err := json.NewDecoder(in).Decode(&simulation); err != nil {
		return fmt.Errorf("reading the output of `jackpot simulate --json`: %w", err)
	}
	cells := simulation.Cells
	if len(distinct(cells, func(c cell) float64 { return c.Rounds })) < 2 {
		return errors.New("a curve needs at least two budgets in --rounds")
	}
	var f figure
	for i, name := range distinct(cells, func(c cell) string { return c.Policy }) {
		f.Legend = append(f.Legend, line{Name: name, Colour: colours[i%len(colours)], Dashes: "none", Left: i * legendWidth})
	}
	f.Legend = append(f.Legend, line{Name: bound, Colour: "#555", Dashes: "4 3", Left: len(f.Legend) * legendWidth})
	for _, c := range simulation.Cells {
		if c.Policy == cells[0].Policy && c.Clairvoyant != nil {
			cells = append(cells, cell{Trace: c.Trace, Policy: bound, Rounds: c.Rounds, MeanBest: c.Clairvoyant.MeanBest})
		}
	}
	for i, trace := range distinct(cells, func(c cell) string { return c.Trace }) {
		p := newPanel(slices.DeleteFunc(slices.Clone(cells), func(c cell) bool { return c.Trace != trace }), f.Legend)
		p.Title, _, _ = strings.Cut(path.Base(trace), ".csv")
		p.Left = i * panelWidth
		f.Panels = append(f.Panels, p)
	}
	f.Width = max(len(f.Panels)*panelWidth, (len(f.Legend)+1)*legendWidth)
	return template.Must(template.New("").Parse(layout)).Execute(out, f)
}

func newPanel(cells []cell, legend []line) panel {
	rounds, values := distinct(cells, func(c cell) float64 { return c.Rounds }), distinct(cells, func(c cell) float64 { return c.MeanBest })
	step := roundStep(slices.Max(values) - slices.Min(values))
	low, high := math.Floor(slices.Min(values)/step), math.Floor(slices.Max(values)/step)+1
	x := func(r float64) string {
		return fmt.Sprintf("%.1f", plotWidth*math.Log(r/slices.Min(rounds))/math.Log(slices.Max(rounds)/slices.Min(rounds)))
	}
	y := func(value float64) string { return fmt.Sprintf("%.1f", plotHeight*(high-value/step)/(high-low)) }

	p := panel{Lines: slices.Clone(legend)}
	for _, r := range rounds {
		p.X = append(p.X, tick{x(r), strconv.FormatFloat(r, 'f', -1, 64)})
	}
	for i := range int(high-low) + 1 {
		value := (low + float64(i)) * step
		p.Y = append(p.Y, tick{y(value), strconv.FormatFloat(value, 'g', 10, 64)})
	}
	for _, c := range cells {
		at := slices.IndexFunc(p.Lines, func(l line) bool { return l.Name == c.Policy })
		p.Lines[at].Points += x(c.Rounds) + "," + y(c.MeanBest) + " "
	}
	return p
}

// roundStep is 1, 2 or 5 times a power of ten, and parts an extent into at most five.
func roundStep(extent float64) float64 {
	if extent == 0 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(extent/5)))
	factors := []float64{1, 2, 5, 10, 20}
	return power * factors[slices.IndexFunc(factors, func(factor float64) bool { return 5*power*factor >= extent })]
}

func distinct[T comparable](cells []cell, key func(cell) T) []T {
	var keys []T
	for _, c := range cells {
		if !slices.Contains(keys, key(c)) {
			keys = append(keys, key(c))
		}
	}
	return keys
}
