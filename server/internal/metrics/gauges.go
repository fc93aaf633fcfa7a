package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// labelledStudies is the most studies that have series of their own.
const labelledStudies = 20

// gauges makes the gauges of one scrape.
type gauges struct{ registry *prometheus.Registry }

func (g gauges) by(name, help string, labels ...string) *prometheus.GaugeVec {
	gauge := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	g.registry.MustRegister(gauge)
	return gauge
}

func (g gauges) one(name, help string) prometheus.Gauge { return g.by(name, help).WithLabelValues() }

func (g gauges) describeFleet(workers []*jackpotv1.WorkerStatus) {
	g.one("jackpot_workers", "Attached workers.").Set(float64(len(workers)))
	slots, busy := g.one("jackpot_slots", "The attached workers' slots."), g.one("jackpot_busy_slots", "The slots that run a pull.")
	for _, worker := range workers {
		slots.Add(float64(worker.GetSlots()))
		busy.Add(float64(worker.GetBusySlots()))
	}
}

// describeStudies counts all studies, and labels running ones before ended ones, each by name.
func (g gauges) describeStudies(studies []*jackpotv1.Study) {
	var (
		counts   = g.by("jackpot_studies", "Studies by state.", "state")
		best     = g.by("jackpot_study_best_value", "A study's best value.", "study")
		pulls    = g.by("jackpot_study_pulls", "A study's finished pulls.", "study")
		progress = g.by("jackpot_study_budget_used_ratio", "The used share of a study's nearest limit.", "study")
	)
	byState := map[jackpotv1.State][]*jackpotv1.Study{}
	for _, study := range studies {
		byState[study.GetStatus().GetState()] = append(byState[study.GetStatus().GetState()], study)
	}
	var ranked []*jackpotv1.Study
	for state := jackpotv1.State_STATE_RUNNING; state <= jackpotv1.State_STATE_FAILED; state++ {
		counts.WithLabelValues(wording.State(state)).Set(float64(len(byState[state])))
		ranked = append(ranked, byState[state]...)
	}
	for _, study := range ranked[:min(len(ranked), labelledStudies)] {
		status := study.GetStatus()
		pulls.WithLabelValues(study.GetName()).Set(float64(status.GetPulls()))
		if status.GetBest() != nil && wording.HasValues(status.GetGoal()) {
			best.WithLabelValues(study.GetName()).Set(status.GetBest().GetValue())
		}
		if status.Progress != nil {
			progress.WithLabelValues(study.GetName()).Set(status.GetProgress())
		}
	}
}
