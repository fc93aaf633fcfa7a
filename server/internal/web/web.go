// Package web is the coordinator's read-only HTTP side: the dashboard, its downloads and the
// metrics, all behind a token.
//
// A handler gets whole messages from its Source before it writes a byte, so a slow browser holds
// no lock of the coordinator. Package page renders, chart lays out plots, and metrics counts.
package web

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/internal/present/page"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// longestWait bounds how long a request for an update is held.
const longestWait = 10 * time.Second

// Source is what the dashboard reads. Its errors are gRPC statuses.
type Source interface {
	GetStudy(context.Context, *jackpotv1.GetStudyRequest) (*jackpotv1.Study, error)
	GetCharts(context.Context, *jackpotv1.GetChartsRequest) (*jackpotv1.Charts, error)
	ListPulls(context.Context, *jackpotv1.ListPullsRequest) (*jackpotv1.ListPullsResponse, error)
	// Overview lists all studies, without their details, and all workers, each by name.
	Overview(context.Context) ([]*jackpotv1.Study, []*jackpotv1.WorkerStatus, error)
	// WriteAnswer writes a study's solution of a rank, or for the first rank else the output of its proof.
	WriteAnswer(ctx context.Context, study string, rank int, w io.Writer) error
}

// Config is what a dashboard is built from.
type Config struct {
	Source  Source
	Metrics http.Handler
	// Admits reports whether a token may read.
	Admits func(token string) bool
	// Secret keys the browsers' sessions, which last as long as it does.
	Secret string
	// Loopback refuses every Host but the loopback's. Otherwise any IP address and Names pass too.
	Loopback bool
	Names    []string
	// Closing, once closed, releases the requests that wait for an update.
	Closing <-chan struct{}
	Log     *slog.Logger
}

type dashboard struct{ Config }

// NewHandler returns the whole site.
func NewHandler(config Config) http.Handler {
	d := &dashboard{config}
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", d.handle(d.index))
	routes.Handle("GET /study", d.handle(d.study))
	routes.Handle("GET /report", d.handle(d.report))
	routes.Handle("GET /solution", d.handle(d.solution))
	routes.Handle("GET /history", d.handle(d.history))
	routes.Handle("GET /metrics", config.Metrics)
	return d.sameOrigin(newSignIn(config, routes))
}

func (d *dashboard) index(w http.ResponseWriter, r *http.Request) error {
	studies, workers, err := d.Source.Overview(r.Context())
	if err != nil {
		return err
	}
	return send(w, http.StatusOK, func(w io.Writer) error { return page.Index(w, studies, workers, pageNumber(r)) })
}

func (d *dashboard) study(w http.ResponseWriter, r *http.Request) error {
	d.hold(r)
	study, charts, err := d.fetch(r.Context(), r.URL.Query().Get("name"))
	if err != nil {
		return err
	}
	return send(w, http.StatusOK, func(w io.Writer) error { return page.Study(w, study, charts, pageNumber(r)) })
}

func pageNumber(r *http.Request) int {
	number, _ := strconv.Atoi(r.URL.Query().Get("page")) // Anything else is the first page.
	return number
}

// hold delays an update for as long as the page's script asks. It returns early when the coordinator
// closes, so that the page of a run gets the final state.
func (d *dashboard) hold(r *http.Request) {
	var seconds uint8
	if _, err := fmt.Sscanf(r.Header.Get("Prefer"), "wait=%d", &seconds); err != nil {
		return
	}
	select {
	case <-time.After(min(time.Duration(seconds)*time.Second, longestWait)):
	case <-d.Closing:
	case <-r.Context().Done():
	}
}

func (d *dashboard) fetch(ctx context.Context, name string) (*jackpotv1.Study, *jackpotv1.Charts, error) {
	study, err := d.Source.GetStudy(ctx, &jackpotv1.GetStudyRequest{Name: name})
	if err != nil || study.GetStatus().GetSet() != nil {
		return study, nil, err
	}
	if study.GetSet() != "" {
		set, err := d.Source.GetStudy(ctx, &jackpotv1.GetStudyRequest{Name: study.GetSet()})
		if err != nil {
			return nil, nil, err
		}
		study = wording.WithinSet(study, set)
	}
	charts, err := d.Source.GetCharts(ctx, &jackpotv1.GetChartsRequest{Name: name})
	return study, charts, err
}

// handle turns a handler's error into a page. The cause goes to the log alone, since it may name
// the coordinator's files.
func (d *dashboard) handle(serve func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := serve(w, r)
		if err == nil || r.Context().Err() != nil {
			return
		}
		code, title, advice := http.StatusInternalServerError, "Something went wrong", "The coordinator's log has the cause."
		switch status.Code(err) {
		case codes.NotFound:
			code, title, advice = http.StatusNotFound, "Not found", "There is no such study, or it has no solution yet."
		case codes.Unavailable:
			code, title = http.StatusServiceUnavailable, "The coordinator cannot answer just now"
		default:
			d.Log.Error("the dashboard cannot serve a request", "page", r.URL.Path, "error", err)
		}
		// Where this page cannot be sent either, the browser has gone.
		_ = send(w, code, func(w io.Writer) error { return page.Failure(w, title, advice) })
	}
}

// send writes a page whole or not at all.
func send(w http.ResponseWriter, code int, render func(io.Writer) error) error {
	var html bytes.Buffer
	if err := render(&html); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_, _ = html.WriteTo(w) // A browser may leave at any time.
	return nil
}
