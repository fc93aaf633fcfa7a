package web_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/proto/client"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server"
)

// site is a real coordinator with its dashboard. Tests run its studies by ask and tell.
type site struct {
	*server.Server
	t      *testing.T
	dir    string
	viewer client.Access
	api    *client.Client
	// http keeps cookies and follows redirects, as a browser does.
	http *http.Client
}

func newSite(t *testing.T) *site {
	return startSite(t, server.Config{Dir: t.TempDir(), Dashboard: "127.0.0.1:0"})
}

func startSite(t *testing.T, config server.Config) *site {
	t.Helper()
	host, err := server.Start(config)
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, host.Close()) })
	s := &site{Server: host, t: t, dir: config.Dir}
	s.viewer, err = client.ReadAccess(filepath.Join(config.Dir, server.ViewerAccessFile))
	must.Succeed(t, err)
	s.api, err = client.Dial(host.ClientAccess())
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, s.api.Close()) })
	jar, err := cookiejar.New(nil)
	must.Succeed(t, err)
	s.http = &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}
	return s
}

func (s *site) create(name string, pulls int64, arms ...string) {
	s.t.Helper()
	spec := &jackpotv1.StudySpec{Goal: jackpotv1.Goal_GOAL_MINIMIZE, Budget: &jackpotv1.Budget{Pulls: pulls}, Seed: new(uint64(1))}
	for _, arm := range arms {
		spec.Arms = append(spec.Arms, &jackpotv1.Arm{Name: arm})
	}
	_, err := s.api.Studies.CreateStudy(s.t.Context(), &jackpotv1.CreateStudyRequest{Study: &jackpotv1.Study{Name: name, Spec: spec}})
	must.Succeed(s.t, err)
}

func (s *site) pull(study string, results ...*jackpotv1.Result) {
	s.t.Helper()
	for _, result := range results {
		lease, err := s.api.Work.Ask(s.t.Context(), &jackpotv1.AskRequest{Study: study})
		must.Succeed(s.t, err)
		_, err = s.api.Work.Tell(s.t.Context(), &jackpotv1.TellRequest{Study: study, Lease: lease.GetLease(), Results: []*jackpotv1.Result{result}})
		must.Succeed(s.t, err)
	}
}

func solved(value float64, solution string) *jackpotv1.Result {
	return &jackpotv1.Result{Value: &value, Solution: []byte(solution)}
}

type reply struct {
	code      int
	header    http.Header
	url, body string
}

// get takes a URL, or a path below the dashboard's, and headers as names and values in turn.
func (s *site) get(url string, headers ...string) reply {
	s.t.Helper()
	if !strings.HasPrefix(url, "http") {
		url = s.DashboardURL() + url
	}
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, url, nil)
	must.Succeed(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := s.http.Do(request)
	must.Succeed(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must.Succeed(s.t, err)
	return reply{response.StatusCode, response.Header, response.Request.URL.String(), string(body)}
}

// view is get with the viewer token.
func (s *site) view(url string, headers ...string) reply {
	s.t.Helper()
	return s.get(url, append(headers, "Authorization", "Bearer "+s.viewer.Token)...)
}

func (r reply) expect(t *testing.T, code int, texts ...string) reply {
	t.Helper()
	if r.code != code {
		t.Errorf("%s: status %d, want %d", r.url, r.code, code)
	}
	for _, text := range texts {
		if !strings.Contains(r.body, text) {
			t.Errorf("%s lacks %q; it ends in\n%s", r.url, text, r.body[max(0, len(r.body)-2000):])
		}
	}
	return r
}
