//go:build slow

package web_test

import (
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/fqstream/fqstream/internal/testing/testbed"
)

// drawn waits until no card that is shown still waits for its answer. It notes the time since the page was asked for, then and when one card was left.
const drawn = `(() => {
	const cards = [...document.querySelectorAll("main .card:not([hidden])")];
	const waiting = cards.filter((card) => card.querySelector(".loading") || card.querySelector(".body:empty") && !card.querySelector("textarea"));
	window.allButOneAt ||= cards.length > waiting.length && waiting.length <= 1 && performance.now();
	return window.drawnAt ||= cards.length > 0 && waiting.length === 0 && performance.now();
})()`

// BenchmarkViews loads each view afresh from the server at $FQTEST_SERVER, which bench/dashboard.py starts.
func BenchmarkViews(b *testing.B) {
	server := os.Getenv("FQTEST_SERVER")
	if server == "" {
		b.Skip("run it by `bench/run dashboard`")
	}
	browser := newTab(b)
	browser.do(chromedp.Navigate("about:blank"), chromedp.Sleep(2*time.Second)) // Chromium is busy for a while after it has started.
	for _, view := range []string{
		"overview", "overview?where=galaxy", "explore", "explore?where=galaxy&since=30d", "explore?q=dark+matter", "stories", "themes", "review",
		"monitors?where=galaxy", "trends", "categories", "terms", "topics",
	} {
		load := func() float64 {
			browser.do(chromedp.Navigate("about:blank"), chromedp.Navigate(server+"/#/default/"+view))
			browser.until("%s", drawn)
			took, err := chromedp.Run(browser.ctx, chromedp.Evaluate[float64]("drawnAt"))
			testbed.Must(b, err)
			return took
		}
		first := load()
		allButOne, err := chromedp.Run(browser.ctx, chromedp.Evaluate[float64]("allButOneAt"))
		testbed.Must(b, err)
		b.Run(view, func(b *testing.B) {
			total := 0.0
			for b.Loop() {
				total += load()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(first, "ms-first")
			b.ReportMetric(allButOne, "ms-first-but-one-card")
			b.ReportMetric(total/float64(b.N), "ms-again")
		})
	}
}
