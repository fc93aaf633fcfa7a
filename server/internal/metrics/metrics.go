// Package metrics describes a coordinator to Prometheus. The commit loop feeds the counters, and the
// gauges are read at each scrape. The number of series has a bound, whatever the studies and workers.
package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const outcomes = jackpotv1.Outcome_OUTCOME_STOPPED + 1

// Overview lists all studies and all workers.
type Overview func(context.Context) ([]*jackpotv1.Study, []*jackpotv1.WorkerStatus, error)

// Metrics is safe for concurrent use.
type Metrics struct {
	pulls     *prometheus.CounterVec
	byOutcome [outcomes]prometheus.Counter
	commits   prometheus.Histogram
}

// New starts all counts at zero.
func New() *Metrics {
	m := &Metrics{
		pulls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "jackpot_pulls_total", Help: "Pulls stored since the coordinator started.",
		}, []string{"outcome"}),
		commits: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "jackpot_commit_duration_seconds", Help: "The time that one transaction takes to reach the disk.",
			Buckets: []float64{0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5},
		}),
	}
	for outcome := jackpotv1.Outcome_OUTCOME_OK; outcome < outcomes; outcome++ {
		m.byOutcome[outcome] = m.pulls.WithLabelValues(wording.Outcome(outcome))
	}
	return m
}

// TimeCommit notes a commit that began at start and has just ended.
func (m *Metrics) TimeCommit(start time.Time) { m.commits.Observe(time.Since(start).Seconds()) }

// CountPulls counts the pulls in events that were just stored.
func (m *Metrics) CountPulls(events []*storev1.Event) {
	var counts [outcomes]int
	for _, event := range events {
		for _, outcome := range event.GetClosed().GetOutcomes() {
			counts[outcome]++
		}
	}
	for outcome, count := range counts {
		if count > 0 {
			m.byOutcome[outcome].Add(float64(count))
		}
	}
}

// Handler answers scrapes. Where the overview fails, as on a full disk, jackpot_ready is 0 and the
// gauges are left out.
func (m *Metrics) Handler(overview Overview) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		registry := prometheus.NewRegistry()
		registry.MustRegister(m.pulls, m.commits, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
		ready := gauges{registry}.one("jackpot_ready", "1 while the coordinator can write its store.")
		if studies, workers, err := overview(r.Context()); err == nil {
			ready.Set(1)
			gauges{registry}.describeFleet(workers)
			gauges{registry}.describeStudies(studies)
		}
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	}
}
