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
	"github.com/chromedp/chromedp/kb"

	"github.com/fqstream/fqstream/internal/testing/testbed"
)

const patience = time.Minute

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
	finished := make(chan error, 1) // A deadline on the first step's context would close the browser with it.
	go func() { finished <- chromedp.Do(b.ctx, steps...) }()
	select {
	case err := <-finished:
		testbed.Must(b.t, err)
	case <-time.After(patience):
		b.t.Fatal("the browser did not finish this step")
	}
}

// until waits for an expression to be true.
func (b *tab) until(format string, args ...any) {
	b.t.Helper()
	expression := fmt.Sprintf(format, args...)
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")")); err == nil && holds {
			return
		}
		if time.Since(began) > patience {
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

// click presses the mouse on an element once nothing covers it.
func (b *tab) click(selector string) {
	b.t.Helper()
	b.until(`((element) => {
		element.scrollIntoView({block: "nearest"});
		const box = element.getClientRects()[0];
		window.aim = {X: box.x + box.width/2, Y: box.y + box.height/2};
		return element.contains(document.elementFromPoint(aim.X, aim.Y));
	})(document.querySelector(%q))`, selector)
	aim, err := chromedp.Run(b.ctx, chromedp.Evaluate[struct{ X, Y float64 }]("aim"))
	testbed.Must(b.t, err)
	b.do(chromedp.MouseClickXY(aim.X, aim.Y))
}

// typesAfter presses the shortcut of a box, and types there. Unlike a keyboard, chromedp also sends the character of a key that the page took.
func (b *tab) typesAfter(shortcut, keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(shortcut + kb.Backspace + keys))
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
