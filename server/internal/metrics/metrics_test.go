package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/internal/metrics"
)

func scrape(overview metrics.Overview) string {
	response := httptest.NewRecorder()
	metrics.New().Handler(overview)(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return response.Body.String()
}

// coordinatorOf has a number of workers and of studies, of which only the last runs.
func coordinatorOf(size int) metrics.Overview {
	return func(context.Context) (studies []*jackpotv1.Study, workers []*jackpotv1.WorkerStatus, _ error) {
		for i := range size {
			status := &jackpotv1.StudyStatus{State: jackpotv1.State_STATE_FINISHED, Best: &jackpotv1.Best{Value: float64(i)}}
			studies = append(studies, &jackpotv1.Study{Name: fmt.Sprint(`"s`, i), Status: status})
			workers = append(workers, &jackpotv1.WorkerStatus{Name: fmt.Sprint("w", i), Slots: 4, BusySlots: 3})
		}
		studies[size-1].Status.State = jackpotv1.State_STATE_RUNNING
		return studies, workers, nil
	}
}

func TestTheSeriesAreBoundedAndFavourRunningStudies(t *testing.T) {
	few, many := scrape(coordinatorOf(20)), scrape(coordinatorOf(1000))
	if a, b := strings.Count(few, "\njackpot_"), strings.Count(many, "\njackpot_"); a != b {
		t.Errorf("20 studies have %d series, and 1,000 have %d", a, b)
	}
	for _, line := range []string{
		`jackpot_study_best_value{study="\"s999"} 999`, `jackpot_studies{state="finished"} 999`,
		"jackpot_workers 1000", "jackpot_slots 4000", "jackpot_busy_slots 3000",
	} {
		if !strings.Contains(many, "\n"+line+"\n") {
			t.Errorf("the scrape lacks %s", line)
		}
	}
}

func TestAFailingStoreShowsAsNotReady(t *testing.T) {
	text := scrape(func(context.Context) ([]*jackpotv1.Study, []*jackpotv1.WorkerStatus, error) {
		return nil, nil, errors.New("/some/store: no space left")
	})
	if !strings.Contains(text, "\njackpot_ready 0\n") || !strings.Contains(text, "jackpot_pulls_total") || strings.Contains(text, "/some/store") {
		t.Errorf("the scrape is\n%s", text)
	}
}
