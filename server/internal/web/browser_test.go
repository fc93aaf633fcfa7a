package web_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server"
	"github.com/jackpot-search/jackpot/server/internal/web"
)

const forwardFile = ".jackpot/dashboard.html"

func TestThePageFollowsARunToItsEnd(t *testing.T) {
	b, box := newBrowser(t), harness.New(t)
	// Each pull waits for the test to hand it a value.
	box.Write("solve", "#!/bin/sh\nuntil mv \"$1\" value 2>/dev/null; do sleep 0.05; done\ncat value\n")
	box.Write("cut.yaml", fmt.Sprintf("goal: minimize\nbudget: {pulls: 3}\nfiles: [solve]\narms: [{name: a, command: './solve \"%s\"'}]\n", box.Path("next")))
	give := func(value string) {
		box.Write("draft", value)
		must.Succeed(t, os.Rename(box.Path("draft"), box.Path("next")))
	}
	run := box.Start("run", "cut.yaml", "--slots", "1")
	run.AwaitStderr("dashboard.html")

	b.open("file://" + box.Path(forwardFile))
	b.await("#best", "No solution yet")
	b.expect("location.href.includes('token')", "false")
	give("42")
	b.await("#best .headline", "42")
	give("17")
	b.await("#best .headline", "17")
	b.expect("document.querySelectorAll('#progress circle').length", "2")
	give("99")
	run.Wait().Expect(0)
	b.await("#connection", "last known state")
	b.expect(`["get-solution", "get-offline"].map((id) => document.getElementById(id).checkVisibility())`, "false,true")
	b.await("#get-offline", "jackpot best cut --out")
}

func TestAStalledCoordinatorGetsABanner(t *testing.T) {
	b, box := newBrowser(t), harness.New(t)
	box.Write("p.yaml", "goal: minimize\nbudget: {pulls: 3}\narms: [{name: a}]\n")
	coordinator := box.Serve()
	box.Expect(0, "submit", "p.yaml")
	b.open("file://" + box.Path(forwardFile))
	b.await("#studies a", "p")
	b.click("#studies a")
	b.await("#best", "No solution yet")
	coordinator.Signal(syscall.SIGSTOP)
	b.await("#connection", "does not answer")
	coordinator.Signal(syscall.SIGCONT)
	harness.Eventually(t, "the banner goes", func() bool { return b.eval("document.body.className") == "" })
}

// The coordinator listens on every address, and the browser reaches it over loopback.
func TestBrowsersFollowAStudyOverHTTPS(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *browser{"chromium": newBrowser, "firefox": newFirefox} {
		t.Run(name, func(t *testing.T) {
			b, s := start(t), startSite(t, server.Config{Dir: t.TempDir(), Dashboard: "0.0.0.0:0", Advertise: "127.0.0.1"})
			s.create("m", 1, "a")
			s.create("z", 9, "a")
			b.open(s.DashboardLink())
			b.await("#studies", "2 of 2 running")
			b.expect("location.protocol", "https:")

			// Focus stays with its study, while others come before it and while it moves.
			b.eval(`document.getElementById("link-m").focus()`)
			s.create("a", 9, "a")
			s.pull("m", solved(5, "five"))
			b.await("#studies", "2 of 3 running")
			b.expect("document.activeElement.textContent", "m")

			b.click("#link-z")
			b.await("#best", "No solution yet")
			s.pull("z", solved(7, "seven"))
			b.await("#best .headline", "7")
			b.expect(`fetch(document.getElementById("get-solution").href).then((response) => response.text())`, "seven")
			b.expect("getComputedStyle(document.body).margin", "0px")
		})
	}
}

func TestAxisLabelsFitAPhone(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	for _, level := range []float64{1e4, 1e6, -1234567890.25} {
		name := fmt.Sprint(level)
		s.create(name, 999, "a", "b")
		for i := range 30 {
			s.pull(name, solved(level+float64(i*i%47*1000), ""))
		}
		b.open(web.Link(strings.TrimSuffix(s.DashboardURL(), "/"), name, s.viewer.Token))
		b.await("#arms", "better")
		expectLabelsFit(b)
	}
}

func expectLabelsFit(b *browser) {
	b.t.Helper()
	// Headless Chromium has no narrower window, but the narrowest layout already holds at this one.
	b.eval(`document.body.style.width = "320px"`)
	b.expect(`[...document.querySelectorAll("svg text")].filter((label) => {
		const box = label.getBoundingClientRect(), card = label.closest(".card").getBoundingClientRect();
		const overlaps = [...label.parentNode.querySelectorAll("text")].some((other) => {
			const next = other.getBoundingClientRect();
			return other !== label && next.left < box.right && box.left < next.right && Math.abs(next.top - box.top) < 5;
		});
		return box.width > 0 && (box.left < card.left || box.right > card.right || overlaps);
	}).map((label) => label.textContent)`, "")
}

func TestAnUpdateKeepsTheReadersPlace(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	s.create("cut", 99, strings.Fields("a b c d e f g h i j k l m n")...)
	s.pull("cut", &jackpotv1.Result{Error: "the first crash"}, solved(9, ""))
	b.open(s.DashboardURL())
	b.eval(fmt.Sprintf("document.querySelector('input').value = %q", s.viewer.Token))
	b.click("button")
	b.await("#studies", "cut")
	b.click("#studies a")
	b.await("#best .headline", "9")

	const place = `[document.querySelector(".unfold").open, getSelection(), Math.round(document.querySelector("#arms").getBoundingClientRect().top)]`
	b.eval(`(document.querySelector(".unfold").open = true, getSelection().selectAllChildren(document.querySelector(".notice p")), document.querySelector("#arms").scrollIntoView())`)
	b.expect(place, "true,the first crash,0")
	s.pull("cut", solved(8, ""), &jackpotv1.Result{Error: "another crash"}, solved(7, ""))
	b.await("#best .headline", "7")
	b.expect(place, "true,the first crash,0")

	// The patched page is the page that a reload would give.
	b.expect(`fetch(location.href).then((response) => response.text()).then((html) => {
		const shape = (page) => [...page.querySelectorAll("main *")].map((element) => element.tagName + element.getAttribute("class")).join();
		return shape(new DOMParser().parseFromString(html, "text/html")) === shape(document);
	})`, "true")
	_, err := s.api.Studies.DeleteStudy(t.Context(), &jackpotv1.DeleteStudyRequest{Name: "cut"})
	must.Succeed(t, err)
	b.await("#connection", "deleted")
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `<script>alert(1)</script></title><img src=x>`
	b, box := newBrowser(t), harness.New(t)
	box.Write("crash", "#!/bin/sh\necho \"$1\"\nexit 1\n")
	box.Write("p.yaml", strings.ReplaceAll(`
name: MARKUP
goal: minimize
budget: {pulls: 12}
policy: round-robin
files: [crash]
arms:
  - {name: "MARKUP", command: "echo {seed}", grid: {option: ["MARKUP", plain]}}
  - {name: "MARKUP fails", command: "./crash 'MARKUP'"}
`, "MARKUP", markup))
	coordinator := box.Serve()
	coordinator.Worker("--label", markup, "--name", markup)
	onlyText := func(scripts string, selectors ...string) {
		t.Helper()
		for _, selector := range selectors {
			b.await(selector, "<script>")
		}
		b.expect("[document.scripts.length, document.images.length]", scripts+",0")
		// The style sheet has passed the content policy.
		b.expect("getComputedStyle(document.body).margin", "0px")
	}

	b.open("file://" + box.Path(forwardFile))
	b.await("#studies", "No studies yet")
	box.Expect(0, "submit", "p.yaml", "--wait")
	onlyText("1", "#studies a", "#workers .name", "#workers .label")

	onStudyPage := []string{"title", "h1", "#leader", "#progress title", "#arms", "#split", "#grids h3", "#notices .command", "#notices pre:not(.command)"}
	b.click("#studies a")
	onlyText("1", onStudyPage...)

	box.Expect(0, "report", "--out", "report.html")
	b.open("file://" + box.Path("report.html"))
	onlyText("0", onStudyPage...)
	b.expect("performance.getEntriesByType('resource').length", "0")
}

func TestAnotherSiteCannotReadASignedInDashboard(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	s.create("secret-study", 9, "a")
	b.open(s.DashboardLink())
	b.await("#studies", "secret-study")
	home := b.eval("location.href")
	read := fmt.Sprintf(`fetch(%q, {credentials: "include"}).then((response) => response.text()).then((html) => html.includes("secret-study"), () => "refused")`, home)
	b.expect(read, "true")

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, err := io.WriteString(w, "<!doctype html><p>cookies: "+r.Header.Get("Cookie")+"</p>")
		must.Succeed(t, err)
	}))
	defer other.Close()
	for _, origin := range []string{other.URL, strings.Replace(other.URL, "127.0.0.1", reboundHost, 1)} {
		b.open(origin)
		b.expect("document.body.textContent", "cookies: ")
		b.expect(read, "refused")
	}

	b.open(strings.Replace(s.DashboardLink(), "127.0.0.1", reboundHost, 1))
	b.await("body", "does not answer to this host name")
}
