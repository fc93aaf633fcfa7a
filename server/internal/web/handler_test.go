package web_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/internal/web"
)

// damagedStore fails with an error that names a file.
type damagedStore struct{ web.Source }

func (damagedStore) GetStudy(context.Context, *jackpotv1.GetStudyRequest) (*jackpotv1.Study, error) {
	return nil, status.Error(codes.DataLoss, "/private/jackpot.db is damaged")
}

func requestStudy(closing <-chan struct{}, prefer string) (body, log string) {
	var logged strings.Builder
	handler := web.NewHandler(web.Config{
		Source: damagedStore{}, Metrics: http.NotFoundHandler(), Admits: func(string) bool { return true },
		Closing: closing, Log: slog.New(slog.NewTextHandler(&logged, nil)),
	})
	request, response := httptest.NewRequest(http.MethodGet, "http://localhost/study?name=cut", nil), httptest.NewRecorder()
	request.Header = http.Header{"Authorization": {"Bearer any"}, "Prefer": {prefer}}
	handler.ServeHTTP(response, request)
	return response.Body.String(), logged.String()
}

func TestAnUpdateWaitsAsAskedOrUntilTheCoordinatorCloses(t *testing.T) {
	const closesAfter = 2500 * time.Millisecond
	for prefer, want := range map[string]time.Duration{"": 0, "wait=x": 0, "wait=2": 2 * time.Second, "wait=9": closesAfter} {
		synctest.Test(t, func(t *testing.T) {
			life, cancel := context.WithTimeout(t.Context(), closesAfter)
			defer cancel()
			start := time.Now()
			requestStudy(life.Done(), prefer)
			if waited := time.Since(start); waited != want {
				t.Errorf("%q waited %v, want %v", prefer, waited, want)
			}
		})
	}
}

func TestAnErrorsCauseGoesToTheLogAlone(t *testing.T) {
	if body, log := requestStudy(nil, ""); strings.Contains(body, "/private") || !strings.Contains(body, "went wrong") || !strings.Contains(log, "/private") {
		t.Errorf("the log is %q, and the page\n%s", log, body)
	}
}
