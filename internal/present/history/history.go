// Package history writes a study's recorded pulls as CSV, for `jackpot export` and the dashboard.
package history

import (
	"context"
	"io"
	"math"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	header     = "arm,seed,value,seconds,outcome\n"
	pagePulls  = 100_000
	flushBytes = 256 << 10
)

// Lister is the call ListPulls, of a client or of the service itself.
type Lister func(context.Context, *jackpotv1.ListPullsRequest) (*jackpotv1.ListPullsResponse, error)

// WriteCSV writes a header and one row per pull, in stored order. Values are exact. It fetches the
// next page while it writes one, and holds no more than those. Nothing is written before the first
// page has arrived.
func WriteCSV(ctx context.Context, w io.Writer, study string, list Lister) error {
	group, ctx := errgroup.WithContext(ctx)
	pages := make(chan *jackpotv1.ListPullsResponse)
	group.Go(func() error {
		defer close(pages)
		return fetch(ctx, study, list, pages)
	})
	group.Go(func() error {
		rows := rowWriter{out: w, buffer: []byte(header)}
		for page := range pages {
			if err := rows.writePage(page); err != nil {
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

// rowWriter appends rows by hand, since only an arm's name can need quotes and names repeat.
type rowWriter struct {
	out    io.Writer
	buffer []byte
}

func (w *rowWriter) writePage(page *jackpotv1.ListPullsResponse) error {
	names := make([]string, len(page.GetArmNames()))
	for i, name := range page.GetArmNames() {
		names[i] = textCell(name)
	}
	var outcome jackpotv1.Outcome
	var outcomeWord string
	for i, arm := range page.GetArms() {
		if page.Outcomes[i] != outcome {
			outcome, outcomeWord = page.Outcomes[i], wording.Outcome(page.Outcomes[i])
		}
		row := append(append(w.buffer, names[arm]...), ',')
		row = append(strconv.AppendInt(row, int64(page.Seeds[i]), 10), ',')
		if value := page.Values[i]; !math.IsNaN(value) {
			row = append(row, spec.FormatValue(value)...)
		}
		row = append(strconv.AppendFloat(append(row, ','), float64(page.Seconds[i]), 'f', -1, 32), ',')
		w.buffer = append(append(row, outcomeWord...), '\n')
		if len(w.buffer) >= flushBytes {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return w.flush()
}

func (w *rowWriter) flush() error {
	_, err := w.out.Write(w.buffer)
	w.buffer = w.buffer[:0]
	return err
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
