package web_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
)

// reboundHost resolves to the loopback address inside the browser alone.
const reboundHost = "rebound.test"

// browser is one tab of a headless browser with a new profile. It accepts any certificate.
type browser struct {
	t        *testing.T
	navigate func(url string) error
	// evaluate gives the text that a promise resolves to.
	evaluate func(promise string) (string, error)
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	must.Have(t, "chromium")
	allocator, stop := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.WindowSize(500, 500), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.StartTimeout(2*time.Minute), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("ignore-certificate-errors", true), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP "+reboundHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	return &browser{
		t:        t,
		navigate: func(url string) error { return chromedp.Do(tab, chromedp.Navigate(url)) },
		evaluate: func(promise string) (string, error) {
			return chromedp.Run(tab, chromedp.Evaluate[string](promise, chromedp.EvalAwaitPromise))
		},
	}
}

func (b *browser) open(url string) {
	b.t.Helper()
	must.Succeed(b.t, b.navigate(url))
}

// click returns before the click, which may leave the page.
func (b *browser) click(selector string) {
	b.t.Helper()
	b.eval(fmt.Sprintf("setTimeout((element) => element.click(), 0, document.querySelector(%q))", selector))
}

// run gives an expression's value as text, after waiting for a promise.
func (b *browser) run(script string) (string, error) {
	return b.evaluate("(async () => String(await (" + script + ")))()")
}

func (b *browser) eval(script string) string {
	b.t.Helper()
	result, err := b.run(script)
	must.Succeed(b.t, err)
	return result
}

func (b *browser) expect(script, want string) {
	b.t.Helper()
	if got := b.eval(script); got != want {
		b.t.Errorf("%s is %q, want %q", script, got, want)
	}
}

// await returns once an element has a text, on a page that has loaded to its end. The script fails
// between two pages, or without the element.
func (b *browser) await(selector, text string) {
	b.t.Helper()
	harness.Eventually(b.t, fmt.Sprintf("%s reads %q", selector, text), func() bool {
		shown, err := b.run(fmt.Sprintf(`document.readyState === "complete" ? document.querySelector(%q).textContent : ""`, selector))
		return err == nil && strings.Contains(shown, text)
	})
}
