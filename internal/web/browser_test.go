//go:build slow

package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/fqstream/fqstream/internal/testing/testbed"
)

// tab is a page in headless Chromium. A script error or a breach of the content security policy fails the test.
type tab struct {
	t   testing.TB
	ctx context.Context
}

func newTab(t testing.TB) *tab {
	path, err := exec.LookPath("chromium")
	testbed.Must(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	t.Cleanup(cancel)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WindowSize(1280, 900), chromedp.Flag("lang", "en-US"), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true))...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, drained := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(drained)
		for message, err := range messages {
			if err != nil {
				return
			}
			// The browser also logs each refused or failed request, and the tests cause those on purpose.
			if message.Source != "network" && (message.IsException() || message.Type == "error") {
				t.Errorf("the console has: %s", message)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-drained
	})
	return &tab{t, ctx}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testbed.Must(b.t, chromedp.Do(b.ctx, steps...))
}

// until waits for an expression to be true.
func (b *tab) until(format string, args ...any) {
	b.t.Helper()
	expression := fmt.Sprintf(format, args...)
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")")); err == nil && holds {
			return
		}
		if time.Since(began) > time.Minute {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			b.t.Fatalf("gave up waiting for %s on this page:\n%s", expression, text)
		}
	}
}

// sees waits until an element has this text.
func (b *tab) sees(selector, text string) {
	b.t.Helper()
	b.until(`[...document.querySelectorAll(%q)].some((e) => e.textContent.includes(%q))`, selector, text)
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.sees(selector, "")
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) types(selector, keys string) {
	b.t.Helper()
	b.sees(selector, "")
	b.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}

// view goes to a view by its tab, by way of More if need be.
func (b *tab) view(name string) {
	b.t.Helper()
	if slices.Contains([]string{"categories", "terms", "topics"}, name) {
		b.view("trends")
	}
	b.click(`nav a[href^="#/news/` + name + `"]`)
	b.until(`document.querySelector("main h1").textContent.toLowerCase().startsWith(%q)`, name)
}

// text returns that of the first such element, once there is one.
func (b *tab) text(selector string) string {
	b.t.Helper()
	b.sees(selector, "")
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q).textContent", selector)))
	testbed.Must(b.t, err)
	return text
}

// in returns the selector of something in the card with this title.
func in(title string, selector ...string) string {
	return fmt.Sprintf(`section[aria-label=%q] %s`, title, strings.Join(selector, " "))
}
