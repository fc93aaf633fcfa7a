package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"
)

// contest has the best values on one instance, one for each seed.
type contest struct {
	name          string
	solvers       []solver
	jackpot, even []float64
	whole, half   [][]float64 // by solver
}

func (b *bench) holdContests(ctx context.Context, folder string) (contests []*contest, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(b.cores)
	for _, entry := range entries {
		c := &contest{name: entry.Name(), solvers: solversFor(filepath.Ext(entry.Name()), self)}
		if len(c.solvers) > 0 {
			contests = append(contests, c)
			b.enter(ctx, group, c, filepath.Join(folder, c.name))
		}
	}
	if len(contests) == 0 {
		return nil, fmt.Errorf("%s has no .mps, .wcnf or .tsp file", folder)
	}
	return contests, group.Wait()
}

// enter starts all runs of a contest. The contestants take turns, so that they meet the same load.
func (b *bench) enter(ctx context.Context, group *errgroup.Group, c *contest, path string) {
	file := "instance" + filepath.Ext(path)
	start := func(run func(dir string) error) {
		group.Go(func() error {
			content, err := os.ReadFile(path)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			dir, err := b.folderWith(file, content)
			if err != nil {
				return err
			}
			return run(dir)
		})
	}
	c.jackpot, c.even = make([]float64, b.seeds), make([]float64, b.seeds)
	for range c.solvers {
		c.whole, c.half = append(c.whole, make([]float64, b.seeds)), append(c.half, make([]float64, b.seeds))
	}
	for i := range b.seeds {
		start(func(dir string) (err error) {
			c.jackpot[i], err = b.study(ctx, dir, "minimize", file, c.solvers, 1, b.budget)
			return err
		})
		start(func(dir string) (err error) {
			c.even[i], err = b.evenSplit(ctx, dir, c.solvers, newSeed())
			return err
		})
		for j, s := range c.solvers {
			start(func(dir string) (err error) {
				c.half[j][i], c.whole[j][i], err = b.alone(ctx, dir, s, newSeed())
				return err
			})
		}
	}
}

func newSeed() int { return 1 + rand.IntN(1e9) }

// winShare is the chance that a value of one contestant beats one of another, with half for a tie.
func winShare(values, rivals []float64) (share float64) {
	for _, value := range values {
		for _, rival := range rivals {
			share += float64(1+cmp.Compare(rival, value)) / 2
		}
	}
	return share / float64(len(values)*len(rivals))
}

// winVariance is the sampling variance of winShare, by DeLong's method.
func winVariance(values, rivals []float64) float64 {
	var ours, theirs []float64
	for i := range values {
		ours, theirs = append(ours, winShare(values[i:i+1], rivals)), append(theirs, winShare(values, rivals[i:i+1]))
	}
	return (stat.Variance(ours, nil) + stat.Variance(theirs, nil)) / float64(len(values))
}

var rivalNames = []string{"even split", "median solver", "best solver, half the budget", "best solver"}

// rivals gives the values of the contestants in rivalNames, and the name of the best solver.
func (c *contest) rivals() (rivals [][]float64, best string) {
	all, order := slices.Concat(c.whole...), make([]int, len(c.solvers))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(winShare(c.whole[b], all), winShare(c.whole[a], all)) })
	return [][]float64{c.even, c.whole[order[len(order)/2]], c.half[order[0]], c.whole[order[0]]}, c.solvers[order[0]].Name
}

// meanText is a mean with its standard error. Tries without a value are counted beside it.
func meanText(values []float64) string {
	found := slices.DeleteFunc(slices.Clone(values), func(value float64) bool { return value == none })
	if len(found) == 0 {
		return "none"
	}
	mean, deviation := stat.MeanStdDev(found, nil)
	text := fmt.Sprintf("%.6g ± %.2g", mean, stat.StdErr(deviation, float64(len(found))))
	if missing := len(values) - len(found); missing > 0 {
		text += fmt.Sprintf(" (%d with none)", missing)
	}
	return text
}

func contestTables(contests []*contest) string {
	var text strings.Builder
	fmt.Fprintf(&text, "| instance | jackpot | %s | which is |\n|%s\n", strings.Join(rivalNames, " | "), strings.Repeat(" --- |", 3+len(rivalNames)))
	shares, variances, count := make([]float64, len(rivalNames)), make([]float64, len(rivalNames)), float64(len(contests))
	for _, c := range contests {
		rivals, best := c.rivals()
		fmt.Fprintf(&text, "| %s | %s |", c.name, meanText(c.jackpot))
		for i, rival := range rivals {
			fmt.Fprintf(&text, " %s |", meanText(rival))
			shares[i] += winShare(c.jackpot, rival) / count
			variances[i] += winVariance(c.jackpot, rival) / count / count
		}
		fmt.Fprintf(&text, " %s |\n", best)
	}
	text.WriteString("| jackpot's chance to do better | |")
	for i := range shares {
		fmt.Fprintf(&text, " %.0f%% ± %.0f |", 100*shares[i], 100*math.Sqrt(variances[i]))
	}
	return text.String() + " |\n"
}
