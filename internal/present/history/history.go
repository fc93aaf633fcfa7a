// Package history writes a study's recorded pulls as CSV, for `jackpot export` and the dashboard.
package history

import (
	"bufio"
	"context"
	"io"
	"iter"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	pagePulls  = 100_000
	flushBytes = 256 << 10
)

// Lister is the call ListPulls, of a client or of the service itself.
type Lister func(context.Context, *jackpotv1.ListPullsRequest) (*jackpotv1.ListPullsResponse, error)

// WriteCSV writes one row per pull, in stored order. Values are exact. Each param that the policy
// picks has a column. Where a study's top value is unconfirmed, a last column says which values are not.
func WriteCSV(ctx context.Context, w io.Writer, study *jackpotv1.Study, list Lister) error {
	return write(ctx, w, study, list, &pullRows{values: wording.HasValues(study.GetStatus().GetGoal()), marks: topIsUnconfirmed(study.GetStatus())})
}

func topIsUnconfirmed(status *jackpotv1.StudyStatus) bool {
	standsIn := func(best *jackpotv1.Best) bool { return best != nil && !best.GetConfirmed() }
	return status.GetUnconfirmed() != nil || standsIn(status.GetBest()) || slices.ContainsFunc(status.GetInstances(), func(instance *jackpotv1.InstanceStatus) bool {
		return instance.Unconfirmed != nil || standsIn(instance.GetBest())
	})
}

// WriteProgress writes an anytime trace: a row for each improvement within a pull, and one without a
// value for its end.
func WriteProgress(ctx context.Context, w io.Writer, study *jackpotv1.Study, list Lister) error {
	return write(ctx, w, study, list, progressRows{study.GetStatus().GetGoal()})
}

// format appends CSV by hand, since only an arm's name can need quotes and names repeat.
type format interface {
	header(first *jackpotv1.ListPullsResponse) string
	appendRows(buffer []byte, p pull) []byte
}

// pull is one pull of a page.
type pull struct {
	// arm is quoted for CSV. In a set, the instance's cell comes before it.
	arm         string
	seed        int32
	value       float64
	seconds     float32
	outcome     jackpotv1.Outcome
	chosen      map[string]string
	curve       *jackpotv1.Curve
	unconfirmed bool
}

// write fetches the next page while it writes one, and holds no more than those. Nothing is written
// before the first page has arrived.
func write(ctx context.Context, w io.Writer, study *jackpotv1.Study, list Lister, rows format) error {
	group, ctx := errgroup.WithContext(ctx)
	pages := make(chan *jackpotv1.ListPullsResponse)
	group.Go(func() error {
		defer close(pages)
		return fetch(ctx, study.GetName(), list, pages)
	})
	group.Go(func() error {
		out, first := bufio.NewWriterSize(w, flushBytes), true
		for page := range pages {
			var header, instance string
			if study.GetStatus().GetSet() != nil {
				header, instance = "instance,", textCell(page.GetInstance())+","
			}
			if first {
				_, _ = out.WriteString(header + rows.header(page)) // Flush repeats any error.
				first = false
			}
			for p := range pullsOf(page, instance) {
				_, _ = out.Write(rows.appendRows(out.AvailableBuffer(), p))
			}
			if err := out.Flush(); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

func fetch(ctx context.Context, study string, list Lister, pages chan<- *jackpotv1.ListPullsResponse) error {
	token := ""
	for {
		page, err := list(ctx, &jackpotv1.ListPullsRequest{Study: study, PageSize: pagePulls, PageToken: token})
		if err != nil {
			return err
		}
		select {
		case pages <- page:
		case <-ctx.Done():
			return ctx.Err()
		}
		if token = page.GetNextPageToken(); token == "" {
			return nil
		}
	}
}

func pullsOf(page *jackpotv1.ListPullsResponse, instanceCell string) iter.Seq[pull] {
	names := make([]string, len(page.GetArmNames()))
	for i, name := range page.GetArmNames() {
		names[i] = instanceCell + textCell(name)
	}
	return func(yield func(pull) bool) {
		details := page.GetDetails()
		for i, arm := range page.GetArms() {
			p := pull{arm: names[arm], seed: page.Seeds[i], value: page.Values[i], seconds: page.Seconds[i], outcome: page.Outcomes[i]}
			if len(details) > 0 && i >= int(details[0].GetFirst()) {
				p.chosen = details[0].GetChosen()
				if i+1 >= int(details[0].GetFirst()+details[0].GetCount()) {
					p.curve, p.unconfirmed, details = details[0].GetCurve(), details[0].GetUnconfirmed(), details[1:]
				}
			}
			if !yield(p) {
				return
			}
		}
	}
}

// textCell keeps a spreadsheet from reading text as a formula, or splitting it at any of the
// separators that spreadsheets use.
func textCell(text string) string {
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		text = "'" + text
	}
	if strings.ContainsAny(text, "\",;\t\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}
