//go:build slow

package web_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/fqstream/fqstream/examples"
	"github.com/fqstream/fqstream/internal/testing/site"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/web"
	"github.com/fqstream/fqstream/schema"
)

const (
	markupID    = `<img class=injected src=x onerror=alert(1)>`
	markupLabel = `"><b class=injected>label</b>`
	markupText  = `</script><i class=injected>zebra</i> &amp; quagga ferry`
)

var markupDocument = fmt.Sprintf(`{"id":%q,"labels":[%q],"text":%q}`, markupID, markupLabel, markupText)

func (b *tab) hasNoInjection() {
	b.t.Helper()
	b.until(`!document.querySelector(".injected")`)
}

func TestSlowDashboard(t *testing.T) {
	s, b := site.Start(t), newTab(t)
	b.do(chromedp.Navigate(s.Server.URL))
	b.sees(in("This corpus is empty", "pre"), s.Server.URL+site.Path+"docs")

	t.Log("the page follows a feed")
	site.Post[schema.Receipt](s, "docs", examples.News)
	b.sees(`[data-key="Documents"]`, "300")
	b.sees(in("Categories"), "weather")
	site.Post[schema.Receipt](s, "docs", markupDocument+"\n<u class=injected>\n"+`{"id":"new","text":"Gales and heavy rain are forecast"}`)
	b.sees(`[data-key="Documents"]`, "302")
	b.sees(in("Latest rejections"), "<u class=injected>")
	b.sees(in("Newest documents"), markupText)
	b.hasNoInjection()

	t.Log("the slider works by keyboard, and the address keeps it")
	b.view("terms")
	b.sees(in("tf-idf against tfkli", "circle"), "tfkli")
	b.sees(in("Representative terms", "tbody th"), site.Post[schema.Terms](s, "terms", "").Terms[0].Display)
	b.types(`[name=draws]`, kb.End)
	specific := site.Post[schema.Terms](s, "terms", `{"draws":"inf"}`).Terms[0].Display
	b.sees(in("Representative terms", "tbody tr:first-child"), specific)
	b.do(chromedp.Reload())
	b.sees("output", "∞")
	b.sees(in("Representative terms", "tbody tr:first-child"), specific)

	t.Log("a text is classified, and a label corrected")
	b.view("categories")
	b.types("textarea", "Snow and frost tonight")
	b.click(in("Classify a text", "button"))
	b.sees(".verdict", "weather")
	b.sees(in("Classify a text", "table"), "frost")
	b.sees(in("Categories", `[data-key="Running accuracy"]`), "%")
	b.sees(in("Newest predictions", ".id"), markupID)
	b.sees(in("Newest predictions", "button"), markupLabel)
	b.types(`[data-key="new"] select`, kb.ArrowDown)
	b.until(`document.querySelector('[data-key="new"] select:open')?.value === ""`)
	b.do(chromedp.KeyEvent(kb.Escape))
	b.click(`[data-key="new"] button[data-key="weather"]`)
	b.sees(`[data-key="new"] [aria-pressed="true"]`, "weather")
	if labels := site.Post[schema.Predictions](s, "predict", `{"id":"new"}`).Predictions[0].Labels; fmt.Sprint(labels) != "[weather]" {
		t.Errorf("after the click the labels are %q", labels)
	}
	b.hasNoInjection()

	t.Log("search shows markup as text")
	b.view("search")
	b.types(`[name=q]`, "quagga"+kb.Enter)
	for _, text := range []string{markupID, markupLabel, markupText} {
		b.sees(in("Results", "li"), text)
	}
	b.until(`document.activeElement.name === "q"`)
	b.click(in("Results", "li a"))
	b.sees(in("Similar documents", "header"), markupID)
	b.hasNoInjection()

	t.Log("every view draws, and fits a phone")
	b.do(chromedp.EmulateViewport(360, 740))
	for _, view := range [][]string{
		{"trends", in("Phrases", "td"), in("Trending", ".note, .history")},
		{"topics", in("How many dimensions", ".cut"), in("Map of documents", "circle"), in("Topics", ".words")},
		{"terms", "circle"}, {"categories", ".choices"}, {"search", ".words"}, {"overview", ".excerpt"},
	} {
		b.view(view[0])
		for _, selector := range view[1:] {
			b.sees(selector, "")
		}
		b.until(`!document.querySelector(".loading") && document.documentElement.scrollWidth <= innerWidth`)
		b.hasNoInjection()
	}
}

func TestSlowDashboardAsksForTheTokenAndReconnects(t *testing.T) {
	s, b := site.Start(t, func(o *web.Options) { o.Token = "sésame" }), newTab(t)
	feed := func() { site.Post[schema.Receipt](s, "docs", `{"text":"oak"}`, "Authorization", "Bearer sésame") }
	feed()
	// This second server can be stopped while the first one feeds.
	front := httptest.NewServer(s.Server.Config.Handler)
	b.do(chromedp.Navigate(front.URL))
	b.types("[name=token]", "barley"+kb.Enter)
	b.sees("[role=alert]", "wrong")
	b.types("[name=token]", "sésame"+kb.Enter)
	b.sees(`[data-key="Documents"] .figure`, "1")
	b.sees("#connection", "Live")

	_ = front.Config.Close()
	b.sees("#connection", "Reconnecting")
	feed()
	listener, err := net.Listen("tcp", front.Listener.Addr().String())
	testbed.Must(t, err)
	again := &http.Server{Handler: s.Server.Config.Handler}
	go func() { _ = again.Serve(listener) }()
	defer again.Close()
	b.sees(`[data-key="Documents"] .figure`, "2")
	b.sees("#connection", "Live")
}

func TestSlowReportDrawsFromOneFile(t *testing.T) {
	s, b := site.Start(t), newTab(t)
	site.Post[schema.Receipt](s, "docs", examples.News+markupDocument)
	terms := site.Post[*schema.Terms](s, "terms", "")
	report := web.Report{
		Stats: site.Post[*schema.Stats](s, "stats", ""), Terms: terms, TFKLI: terms, TFIDF: site.Post[*schema.Terms](s, "terms", `{"measure":"tfidf"}`),
		Categories: site.Post[*schema.Categories](s, "categories", ""), Dimensions: site.Post[*schema.Dimensions](s, "dimensions", `{"fresh":true}`),
		Topics: site.Post[*schema.Topics](s, "topics", `{"fresh":true}`), Map: site.Post[*schema.Map](s, "map", ""),
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "report.html"))
	testbed.Must(t, err)
	testbed.Must(t, report.Write(file, markupID))
	testbed.Must(t, file.Close())

	b.do(chromedp.Navigate("file://" + file.Name()))
	b.sees("h1", markupID)
	b.sees(in("Representative terms"), terms.Terms[0].Display)
	b.sees(in("Categories"), markupLabel)
	b.sees(in("tf-idf against tfkli", "circle"), "tfkli")
	b.sees(in("How many dimensions", ".legend"), fmt.Sprint("Parallel analysis: ", report.Dimensions.PA))
	b.sees(in("Map of documents", "title"), markupText)
	b.until(`getComputedStyle(document.querySelector(".grid")).display === "grid"`)
	b.hasNoInjection()
}
