package web_test

import (
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server"
)

func TestDownloadsAreAttachments(t *testing.T) {
	const name = `../a "b"&c é`
	s := newSite(t)
	query := "?study=" + url.QueryEscape(name)
	s.create(name, 9, "=1+1")
	s.view("solution"+query).expect(t, http.StatusNotFound, "no solution yet")
	s.pull(name, solved(5, "worse"), solved(3, "<html>best"), solved(4, "later"))

	for path, want := range map[string]struct{ extension, text string }{
		"solution": {".solution", "<html>best"}, "history": {".csv", "outcome\n'=1+1,"}, "report": {".html", "Best so far"},
	} {
		file := s.view(path+query).expect(t, http.StatusOK, want.text)
		kind, parameters, err := mime.ParseMediaType(file.header.Get("Content-Disposition"))
		must.Succeed(t, err)
		if kind != "attachment" || parameters["filename"] != `.._a "b"&c é`+want.extension || file.header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s has the headers %v", path, file.header)
		}
		if missing := s.view(path+"?study=other").expect(t, http.StatusNotFound); missing.header.Get("Content-Disposition") != "" {
			t.Errorf("%s offers an error as a file", path)
		}
	}
}

func TestAProofsOutputIsTheSolution(t *testing.T) {
	s := newSite(t)
	s.create("sat", 9, "a")
	s.pull("sat", &jackpotv1.Result{Proved: true, Solution: []byte("s UNSATISFIABLE")})
	s.view("study?name=sat").expect(t, http.StatusOK, "get-solution", "settled the question")
	s.view("solution?study=sat").expect(t, http.StatusOK, "s UNSATISFIABLE")
}

func TestAStalledDownloadHoldsNothingUp(t *testing.T) {
	s := newSite(t)
	s.create("cut", 9, "a")
	// Larger than any socket's buffers.
	large := strings.Repeat("0123456789abcdef", 1<<20)
	hash, err := s.api.UploadFrom(t.Context(), io.NewSectionReader(strings.NewReader(large), 0, int64(len(large))))
	must.Succeed(t, err)
	s.pull("cut", &jackpotv1.Result{Value: new(2.0), SolutionSha256: hash})

	stalled, err := s.http.Get(s.DashboardURL() + "solution?study=cut&token=" + s.viewer.Token)
	must.Succeed(t, err)
	defer stalled.Body.Close()
	s.pull("cut", solved(1, "better"))
	s.view("solution?study=cut").expect(t, http.StatusOK, "better")
	_, err = s.api.Studies.DeleteStudy(t.Context(), &jackpotv1.DeleteStudyRequest{Name: "cut"})
	must.Succeed(t, err)

	if whole, err := io.ReadAll(stalled.Body); err != nil || string(whole) != large {
		t.Errorf("the download has %d of %d bytes: %v", len(whole), len(large), err)
	}
}

func TestMetrics(t *testing.T) {
	s := newSite(t)
	s.create("cut", 10, "a")
	s.pull("cut", solved(7, ""), solved(-2.5, ""), &jackpotv1.Result{}, &jackpotv1.Result{Error: "crash"})
	scrape := s.view("metrics").expect(t, http.StatusOK,
		`jackpot_pulls_total{outcome="ok"} 2`, `jackpot_pulls_total{outcome="no-solution"} 1`, `jackpot_pulls_total{outcome="error"} 1`,
		`jackpot_study_best_value{study="cut"} -2.5`, `jackpot_study_budget_used_ratio{study="cut"} 0.4`, `jackpot_studies{state="running"} 1`,
		"jackpot_ready 1", "jackpot_workers 0", "jackpot_commit_duration_seconds_count")
	if strings.Contains(scrape.body, "jackpot_commit_duration_seconds_count 0") {
		t.Error("no commit was timed")
	}

	_, err := s.api.Studies.DeleteStudy(t.Context(), &jackpotv1.DeleteStudyRequest{Name: "cut"})
	must.Succeed(t, err)
	if after := s.view("metrics").expect(t, http.StatusOK, `jackpot_pulls_total{outcome="ok"} 2`); strings.Contains(after.body, `"cut"`) {
		t.Error("a deleted study keeps its series")
	}
}

func TestAnInstanceHasAPageOfItsOwn(t *testing.T) {
	box := harness.New(t)
	box.Write("data/<é> 1.txt", "11\n")
	box.Write("p.yaml", "goal: minimize\ninstances: data\nbudget: {pulls: 2}\narms: [{name: a, command: 'cat {instance}'}]\n")
	box.Expect(0, "run", "p.yaml")
	s := startSite(t, server.Config{Dir: box.Path(".jackpot"), Dashboard: "127.0.0.1:0"})
	s.view("").expect(t, http.StatusOK, "1 of 1 answered")
	set := s.view("study?name=p").expect(t, http.StatusOK, "1 of 1 instance answered", "&lt;é&gt; 1.txt")
	_, link, _ := strings.Cut(set.body, `<td class="name"><a href="study?name=`)
	name, _, _ := strings.Cut(link, `"`)
	s.view("study?name="+name).expect(t, http.StatusOK, "pill finished", "jackpot best p --instance")
	s.view("solution?study="+name).expect(t, http.StatusOK, "11")
	s.view("history?study=p").expect(t, http.StatusOK, "instance,arm,")
}
