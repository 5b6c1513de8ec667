//go:build slow

package web_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/fqstream/fqstream/examples"
	"github.com/fqstream/fqstream/internal/testing/site"
	"github.com/fqstream/fqstream/schema"
)

func TestSlowJobFromAnAlertToItsDocument(t *testing.T) {
	s, b := site.Start(t), newTab(t)
	site.Post[schema.Receipt](s, "docs", examples.News)
	b.do(chromedp.Navigate(s.Server.URL))
	const alert = `li[data-key^="ilvan "] `
	var counted int
	if _, err := fmt.Sscanf(b.text(in("Latest alerts", alert+"p.facts")), "%d documents", &counted); err != nil {
		t.Fatal(err)
	}
	b.click(in("Latest alerts", alert+".headline"))
	b.until(`document.querySelector(".count strong")?.textContent === "%d documents"`, counted)
	b.sees(in("Documents", "mark"), "Ilvane")

	id := b.text(in("Documents", "li .id"))
	b.types(in("Documents", "li a"), kb.Enter)
	stored := site.Post[schema.StoredDocument](s, "get", fmt.Sprintf(`{"id":%q}`, id))
	b.sees("dialog h2", *stored.Title)
	b.sees("dialog[open] .text", *stored.Text)
	b.sees("dialog .words", stored.Keyphrases[0].Text)
	b.do(chromedp.KeyEvent(kb.Escape))
	b.until(`!location.hash.includes("doc=") && document.activeElement.closest("li")?.dataset.key === %q`, id)
}

func TestSlowJobLabellingTwentyTickets(t *testing.T) {
	s, b := site.Start(t), newTab(t)
	// The two queues that matter are the smallest of nine, so only a ticket's own runners-up offer them.
	var lines []string
	for i := range 70 {
		lines = append(lines, fmt.Sprintf(`{"labels":["large_%d"],"text":"subject%[1]d matter%d"}`, i%7, i))
	}
	lines = append(lines, `{"labels":["billing"],"text":"refund my payment"}`, `{"labels":["billing"],"text":"invoice and refund"}`,
		`{"labels":["bikes"],"text":"flat tyre and loose chain"}`, `{"labels":["bikes"],"text":"the brake and the tyre"}`)
	want := map[string]string{}
	for i := range 20 {
		id := fmt.Sprint("T", i)
		want[id] = []string{"billing", "bikes"}[i%2]
		lines = append(lines, fmt.Sprintf(`{"id":%q,"text":"%s at dock%d"}`, id, []string{"I want a refund", "A flat tyre"}[i%2], i))
	}
	site.Post[schema.Receipt](s, "docs", strings.Join(lines, "\n"))
	b.do(chromedp.Navigate(s.Server.URL))
	b.view("review")
	current := func(labelled int) string {
		b.until(`document.querySelector('[aria-busy=false] .candidate') && document.querySelector('[data-key=Labelled] .figure').textContent === "%d"`, labelled)
		return b.text(".candidate .id")
	}
	labelsOf := func(id string) string {
		return strings.Join(site.Post[schema.StoredDocument](s, "get", fmt.Sprintf(`{"id":%q}`, id)).Labels, ",")
	}

	t.Log("the box gives any label, and undo takes it back")
	first := current(0)
	b.typesAfter("l", "brand new"+kb.Enter)
	if current(1); labelsOf(first) != "brand new" {
		t.Fatalf("%s has %q", first, labelsOf(first))
	}
	b.do(chromedp.KeyEvent("u"))
	if again := current(0); again != first || labelsOf(first) != "" {
		t.Fatalf("after the undo %s is shown, and %s has %q", again, first, labelsOf(first))
	}

	for n := range 20 {
		id := current(n)
		offered, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](`[...document.querySelectorAll(".choices bdi")].map((e) => e.textContent)`))
		at := slices.Index(offered, want[id])
		if err != nil || at < 0 {
			t.Fatalf("%s is offered %q, and not %s: %v", id, offered, want[id], err)
		}
		b.do(chromedp.KeyEvent(fmt.Sprint(at + 1)))
	}
	b.sees(in("Label next", ".note"), "No document is waiting")
	b.sees(in("Accuracy", ".figure"), "%")
	for id := range want {
		if got := labelsOf(id); got != want[id] {
			t.Errorf("%s has %q, and should have %s", id, got, want[id])
		}
	}

	t.Log("a wrong label is suspected, and can be replaced by several")
	site.Post[schema.Receipt](s, "docs", `{"id":"T0","relabel":["bikes"]}`)
	site.Post[schema.ReviewSuspect](s, "review-suspect", `{"fresh":true}`)
	b.click(`.tabs a[href$=suspect]`)
	b.sees(in("Suspect labels", "[aria-busy=false] .candidate .id"), "T0")
	b.sees(".choices button:first-child", "billing")
	b.do(chromedp.KeyEvent("m1" + kb.Enter))
	b.sees("[data-key=Labelled] .figure", "1")
	if got := labelsOf("T0"); got != "bikes,billing" {
		t.Errorf("T0 has %q", got)
	}
}

func TestSlowJobMakingAMonitorAndSeeingItMatch(t *testing.T) {
	posts := make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- string(body)
	}))
	defer receiver.Close()
	s, b := site.StartPostingTo(t, []string{receiver.Listener.Addr().String()}), newTab(t)
	site.Post[schema.Receipt](s, "docs", `{"id":"old","text":"I want a refund"}`+"\n"+`{"text":"A flat tyre"}`)
	b.do(chromedp.Navigate(s.Server.URL))
	b.view("explore")
	b.types("[name=where]", "refund"+kb.Enter)
	b.click(in("Documents", `header a[href*="/monitors"]`))
	b.sees(in("It would have fired on", ".count"), "1 document")
	b.sees(in("It would have fired on", ".id"), "old")

	t.Log("a bad name is explained, and the form keeps the rest")
	b.types("[name=webhook]", receiver.URL+"/hook")
	b.types("[name=name]", "refunds!"+kb.Enter)
	b.sees(in("New monitor", ".problem"), "is not a monitor's name")
	b.types("[name=name]", kb.Backspace+kb.Enter)
	b.sees(in("New monitor", "pre"), "whsec_")
	b.sees(in("Monitors", "code"), "refund")

	site.Post[schema.Receipt](s, "docs", `{"text":"A loose chain"}`+"\n"+fmt.Sprintf(`{"id":"new","text":%q}`, markupText+" refunds"))
	b.sees(in("Latest events", "li:only-child"), markupText)
	b.sees(in("Monitors"), "1 event")
	b.sees(in("Monitors"), "1 delivered")
	if post := <-posts; !strings.Contains(post, `"id":"new"`) {
		t.Errorf("the webhook got %s", post)
	}
	b.hasNoInjection()
	b.view("overview")
	b.click(in("Latest matches", ".preview"))
	b.sees("dialog[open] .text", markupText)
	b.do(chromedp.KeyEvent(kb.Escape))

	t.Log("it is paused, and removed at the second press")
	b.click(in("Latest matches", "li .action"))
	b.sees(in("Events of refunds", ".id"), "new")
	b.types(in("Monitors", "button"), kb.Enter)
	b.sees(in("Monitors", ".badge"), "paused")
	b.types(in("Monitors", "button + button"), kb.Enter)
	b.sees(in("Monitors", "button"), "Remove for good?")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.sees(in("Monitors"), "There are no monitors")
}

func TestSlowJobReadingAStoryAsItBreaks(t *testing.T) {
	s, b := site.Start(t), newTab(t)
	lines := slices.Collect(strings.Lines(examples.News))
	const beforeTheStorm = 275
	site.Post[schema.Receipt](s, "docs", strings.Join(lines[:beforeTheStorm], ""))
	b.do(chromedp.Navigate(s.Server.URL))
	b.sees(in("Top stories"), "Ferry strike")
	site.Post[schema.Receipt](s, "docs", strings.Join(lines[beforeTheStorm:], ""))
	b.click("#breaking a")
	b.sees(".count", "14 documents")
}
