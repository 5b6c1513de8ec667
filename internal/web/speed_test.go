//go:build slow

package web_test

import (
	"os"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/fqstream/fqstream/internal/testing/testbed"
)

// drawn waits until no card that is shown still waits for its answer, and gives the time since the page was asked for.
const drawn = `window.drawnAt ||= document.querySelector("main .card") && ![...document.querySelectorAll("main .card:not([hidden])")]
	.some((card) => card.querySelector(".loading") || card.querySelector(".body:empty") && !card.querySelector("textarea")) && performance.now()`

// BenchmarkViews loads each view afresh from the server at $FQTEST_SERVER, which bench/dashboard.py starts.
func BenchmarkViews(b *testing.B) {
	server := os.Getenv("FQTEST_SERVER")
	if server == "" {
		b.Skip("run it by `bench/run dashboard`")
	}
	browser := newTab(b)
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
		b.Run(view, func(b *testing.B) {
			total := 0.0
			for b.Loop() {
				total += load()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(first, "ms-first")
			b.ReportMetric(total/float64(b.N), "ms-again")
		})
	}
}
