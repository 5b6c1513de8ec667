//go:build slow

package web_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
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

var markupDocument = fmt.Sprintf(`{"id":%q,"labels":[%q],"text":%q,"meta":{"trap":"javascript:alert(1)","link":"https://example.com/a"}}`,
	markupID, markupLabel, markupText)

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
	b.sees(in("Top stories"), "Ferry strike")
	b.sees(in("Themes"), "hospital")
	site.Post[schema.Receipt](s, "docs", markupDocument+"\n<u class=injected>\n"+`{"id":"new","text":"Gales and heavy rain are forecast"}`)
	b.sees(`[data-key="Documents"]`, "302")
	b.sees(in("Latest rejections"), "<u class=injected>")
	b.sees(in("Newest documents"), markupText)
	b.hasNoInjection()

	t.Log("the slider works by keyboard, and the address keeps it")
	b.view("terms")
	b.sees(in("tf-idf against tfkli", "a:has(circle)"), "tfkli")
	b.sees(in("Representative terms", "tbody th"), site.Post[schema.Terms](s, "terms", "").Terms[0].Display)
	b.types(`[name=draws]`, kb.End)
	specific := site.Post[schema.Terms](s, "terms", `{"draws":"inf"}`).Terms[0].Display
	b.sees(in("Representative terms", "tbody tr:first-child"), specific)
	b.do(chromedp.Reload())
	b.sees("output", "∞")
	b.sees(in("Representative terms", "tbody tr:first-child"), specific)

	t.Log("a text is classified")
	b.view("categories")
	b.types("textarea", "Snow and frost tonight")
	b.click(in("Classify a text", "button"))
	b.sees(".verdict", "weather")
	b.sees(in("Classify a text", "table"), "frost")
	b.sees(in("Categories", `[data-key="Running accuracy"]`), "%")
	b.sees(in("Newest predictions", ".id"), markupID)
	b.hasNoInjection()

	t.Log("search and the open document show markup as text, and link only to the web")
	b.view("explore")
	b.types(`[name=q]`, "quagga"+kb.Enter)
	for _, text := range []string{markupID, markupLabel, markupText} {
		b.sees(in("Documents", "li:first-child:has(mark)"), text)
	}
	b.until(`document.activeElement.name === "q"`)
	b.types(in("Documents", "li a"), kb.Enter)
	b.sees("dialog[open] .text", markupText)
	b.sees("dialog .meta", "javascript:alert(1)")
	b.sees("dialog "+in("Similar documents", "li"), "erry")
	b.until(`[...document.querySelectorAll("dialog a")].filter((a) => a.origin !== location.origin).map((a) => a.href).join() === "https://example.com/a,https://example.com/a"`)
	b.hasNoInjection()
	b.click("dialog a.badge")
	b.sees(".count", "1 document")
	b.sees(in("Labels"), markupLabel)
	b.until(`!document.querySelector("dialog").open`)
	b.click(".filter a")
	b.sees(".count", "302 documents")

	t.Log("every view draws, and fits a phone")
	b.do(chromedp.EmulateViewport(360, 740))
	for _, view := range [][]string{
		{"trends", in("Phrases", "td"), in("Trending", ".note, .history")},
		{"topics", in("How many dimensions", ".cut"), in("Topics", ".words")}, {"themes", in("Map of documents", ".dot.c3"), ".theme .history"},
		{"terms", "circle"}, {"categories", ".category"}, {"explore", ".facets"}, {"stories", ".words"}, {"review", ".choices"},
		{"monitors", in("It would have fired on", "li")}, {"overview", ".excerpt"},
	} {
		b.view(view[0])
		for _, selector := range view[1:] {
			b.sees(selector, "")
		}
		b.until(`!document.querySelector("main .loading") && document.documentElement.scrollWidth <= innerWidth`)
		b.hasNoInjection()
	}
}

func TestSlowDashboardFitsLongLabelsAndWrappedTextToAPhone(t *testing.T) {
	const (
		label = "parcel_not_delivered_after_the_second_attempt_by_the_courier"
		text  = "LATE PARCEL\nThe courier came twice while the shop was shut and\nleft no card.\n    Please send it again."
	)
	s, b := site.Start(t), newTab(t)
	site.Post[schema.Receipt](s, "docs", fmt.Sprintf(`{"id":"a","labels":[%q],"text":%q}`, label, text)+"\n"+`{"labels":["billing"],"text":"Refund my payment"}`)
	b.do(chromedp.EmulateViewport(360, 740), chromedp.Navigate(s.Server.URL+"/#/news/categories"))
	b.sees(".category", "") // That card moves the button as it grows.
	b.types("textarea", "The courier left no card")
	b.click(in("Classify a text", "button"))
	b.sees(in("Classify a text", "thead"), label)
	b.until(`document.documentElement.scrollWidth <= innerWidth`)

	b.until(`location.hash += "?doc=a"`)
	b.sees("dialog[open] .text", text)
	b.until(`document.querySelector("dialog .text").innerText === %q`, strings.Replace(text, "and\n", "and ", 1))
}

func TestSlowDashboardFiltersEveryView(t *testing.T) {
	s, b := site.Start(t), newTab(t)
	site.Post[schema.Receipt](s, "docs", examples.News)
	b.do(chromedp.Navigate(s.Server.URL + "/#/news/search?q=ferry")) // An address of the first release.
	b.sees(in("Documents", "mark"), "erry")
	b.view("overview")
	b.sees(in("Top stories"), "Ferry strike")

	t.Log("a slip is explained as it is typed")
	b.typesAfter("/", "lable:weather")
	b.sees("#verdict", "did you mean label?")
	b.do(chromedp.KeyEvent(kb.Home + strings.Repeat(kb.Delete, 5) + "label"))
	b.sees("#verdict", "55 documents")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.until(`location.hash.endsWith("?where=label%%3Aweather") && !document.querySelector("main").textContent.includes("Ferry strike")`)
	b.view("explore")
	b.sees(".count", "55 documents")

	t.Log("a drag chooses a period, whose documents are those of its bars")
	b.sees(".histogram", "")
	type point struct{ X, Y float64 }
	const bars = `[...document.querySelectorAll(".bucket")].slice(10, 41)`
	centres, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]point](bars+`.map((e) => e.getBoundingClientRect()).map((r) => ({X: r.x + r.width/2, Y: r.y + r.height/2}))`))
	testbed.Must(t, err)
	counted, err := chromedp.Run(b.ctx, chromedp.Evaluate[int](bars+`.reduce((sum, e) => sum + parseInt(e.textContent.split(": ")[1]), 0)`))
	testbed.Must(t, err)
	from, to := centres[0], centres[len(centres)-1]
	b.do(chromedp.MouseEvent("mousePressed", from.X, from.Y, chromedp.ButtonLeft), chromedp.MouseEvent("mouseMoved", to.X, to.Y, chromedp.ButtonLeft),
		chromedp.MouseEvent("mouseReleased", to.X, to.Y, chromedp.ButtonLeft))
	b.until(`location.hash.includes("until=") && document.querySelector(".count strong")?.textContent === "%d documents"`, counted)
	b.sees(in("Against the period before", ".lead"), fmt.Sprint(counted, " documents"))

	t.Log("an export has those documents, and no cell that a spreadsheet would run")
	site.Post[schema.Receipt](s, "docs", `{"id":"=1+1","time":"2025-03-08T00:00:00Z","labels":["weather"],"text":"say \"hail\""}`)
	b.until(`URL.createObjectURL = (blob) => (blob.text().then((text) => (window.saved = text)), ""), HTMLAnchorElement.prototype.click = () => {}`)
	b.sees(".count", fmt.Sprint(counted+1))
	b.sees(".histogram", "") // That card moves the button as it appears.
	b.click(in("Documents", "header button"))
	b.until(`window.saved?.trim().split("\r\n").length === %d && saved.includes(%q)`, counted+2, `"'=1+1","2025-03-08T00:00:00Z","weather","","say ""hail""",""`)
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
	terms, themes := site.Post[*schema.Terms](s, "terms", ""), site.Post[*schema.Themes](s, "themes", `{"fresh":true}`)
	report := web.Report{
		Stats: site.Post[*schema.Stats](s, "stats", ""), Terms: terms, TFKLI: terms, TFIDF: site.Post[*schema.Terms](s, "terms", `{"measure":"tfidf"}`),
		Categories: site.Post[*schema.Categories](s, "categories", ""), Dimensions: site.Post[*schema.Dimensions](s, "dimensions", `{"fresh":true}`),
		Topics: site.Post[*schema.Topics](s, "topics", `{"fresh":true}`), Map: site.Post[*schema.Map](s, "map", ""),
		Themes: themes, Stories: site.Post[*schema.Stories](s, "stories", ""), Timeline: site.Post[*schema.Timeline](s, "timeline", `{"buckets":60}`),
		Trends: site.Post[*schema.Trends](s, "trends", ""), Phrases: site.Post[*schema.Phrases](s, "phrases", ""),
	}.ForPeople(10)
	file, err := os.Create(filepath.Join(t.TempDir(), "report.html"))
	testbed.Must(t, err)
	testbed.Must(t, report.Write(file, markupID))
	testbed.Must(t, file.Close())

	b.do(chromedp.Navigate("file://" + file.Name()))
	b.sees("h1", markupID)
	b.sees(in("Themes"), themes.Themes[0].Name)
	b.sees(in("Stories"), "Ferry strike")
	b.sees(in("Representative terms"), "Brinmouth")
	b.sees(in("Categories"), markupLabel)
	b.click("summary")
	b.sees(in("tf-idf against tfkli", "a:has(circle)"), "tfkli")
	b.sees(in("How many dimensions", ".legend"), fmt.Sprint("Parallel analysis: ", report.Dimensions.PA))
	b.sees(in("Map of documents", "title"), markupText)
	b.until(`getComputedStyle(document.querySelector(".grid")).display === "grid"`)
	b.hasNoInjection()
}
