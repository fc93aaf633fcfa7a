// Package page renders the dashboard's pages and the report from the API's messages. The dashboard
// and the report share one study page. Every page is one file, with its style and script inside,
// and its size is bounded whatever the study.
package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"sync"
	"time"

	"github.com/jackpot-search/jackpot/internal/present/chart"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

var (
	//go:embed templates
	sources embed.FS
	//go:embed assets/style.css
	style string
	//go:embed assets/live.js
	script string
)

// templates is parsed on first use, since most runs never show a page.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":        func() template.CSS { return template.CSS(style) },
		"script":       func() template.JS { return template.JS(script) },
		"policy":       ContentPolicy,
		"count":        wording.Count,
		"plural":       func(n int, noun string) string { return wording.Plural(int64(n), noun) },
		"percent":      wording.Percent,
		"duration":     wording.Duration,
		"limits":       wording.Limits,
		"gap":          wording.Gap,
		"instanceEnd":  wording.InstanceEnd,
		"instanceBest": wording.InstanceBest,
		"goal":         wording.Goal,
		"state":        wording.State,
		"kind":         wording.NoticeKind,
		"bestCell":     wording.BestCell,
		"beside":       wording.Beside,
		"expected":     wording.ExpectedBest,
		"excerpt":      wording.Excerpt,
		"long":         longOutput,
		"headline":     wording.Headline,
		"curve":        chart.Run,
		"hasValues":    wording.HasValues,
		"value":        spec.FormatValue,
		"width":        func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) },
		"clip":         clip,
		"printable":    wording.Printable,
		"sentence":     wording.Sentence,
	}).ParseFS(sources, "templates/*.html"))
})

// ContentPolicy is a Content-Security-Policy that admits the pages' own style and script, and
// nothing from elsewhere.
var ContentPolicy = sync.OnceValue(func() string {
	return fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'",
		hashSource(style), hashSource(script))
})

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// frame is what the head and the foot of every page need.
type frame struct {
	Title string
	// Live is set where a coordinator is behind the page: it updates itself, and has links.
	Live bool
	// WaitSeconds, where set, is how long the page asks the coordinator to hold each update.
	WaitSeconds int
}

// Study writes the dashboard's page of a study. A set has no charts, and its instances fill numbered pages.
func Study(w io.Writer, study *jackpotv1.Study, charts *jackpotv1.Charts, number int) error {
	return templates().ExecuteTemplate(w, "study.html", newStudyView(study, charts, time.Time{}, number))
}

// Report writes the same page without its script and links, as a record of the given moment.
func Report(w io.Writer, study *jackpotv1.Study, charts *jackpotv1.Charts, at time.Time) error {
	return templates().ExecuteTemplate(w, "study.html", newStudyView(study, charts, at, 0))
}

// SignIn writes the form that asks for a token.
func SignIn(w io.Writer, refused bool) error {
	return templates().ExecuteTemplate(w, "signin.html", struct {
		frame
		Refused bool
	}{frame{Title: "Sign in"}, refused})
}

// Failure writes a page that says why there is no other.
func Failure(w io.Writer, title, advice string) error {
	return templates().ExecuteTemplate(w, "failure.html", struct {
		frame
		Advice string
	}{frame{Title: title}, advice})
}
