package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"flashgate/internal/testkit"
)

// browser is a headless Chromium with one tab and a fresh profile. Any script error, and any breach of a content
// security policy, fails its test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// Every name under .test leads to loopback, so that a test can have several sites.
func newBrowser(t *testing.T, language string, more ...chromedp.ExecAllocatorOption) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testkit.Program(t, "chromium", "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.IgnoreCertErrors, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		// The address bar's pop-ups are web pages, which Chromium loads at each start although nobody sees them.
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.StartTimeout(testkit.Timeout))
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(options, more...)...)
	ctx, quit := chromedp.NewContext(allocator)
	var reading sync.WaitGroup
	t.Cleanup(func() { quit(); release(); reading.Wait() })
	if _, err := chromedp.Call(ctx, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: "test", AcceptLanguage: language}); err != nil {
		t.Fatal(err)
	}
	messages := chromedp.Console(ctx)
	reading.Go(func() {
		for message, err := range messages {
			// The browser also logs every refusal as an error of the network.
			if err == nil && message.Source != "network" && (message.IsException() || message.Type == "error") {
				t.Errorf("the browser reports: %s", message)
			}
		}
	})
	b := &browser{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 900))
	return b
}

// newTab shares the browser's window, cookies and storage.
func (b *browser) newTab() *browser {
	ctx, closeTab := chromedp.NewContext(b.ctx, chromedp.WithNewWindow(false))
	b.t.Cleanup(closeTab)
	if err := chromedp.Do(ctx); err != nil { // a tab lives as long as the context of its first action
		b.t.Fatal(err)
	}
	return &browser{b.t, ctx}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testkit.Timeout)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) open(address string) { b.t.Helper(); b.do(chromedp.Navigate(address)) }
func (b *browser) reload()             { b.t.Helper(); b.do(chromedp.Reload()) }

// await evaluates an expression until its text contains want. It outlasts a navigation.
func (b *browser) await(expression, want string) string {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testkit.Timeout)
	defer cancel()
	var last string
	for ctx.Err() == nil {
		got, err := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+expression+")"))
		if err == nil && strings.Contains(got, want) {
			return got
		} else if ctx.Err() == nil {
			last = fmt.Sprintf("%q, %v", got, err)
		}
		time.Sleep(40 * time.Millisecond)
	}
	b.t.Fatalf("%s is %s; want %q", expression, last, want)
	return ""
}

// shown is an expression for the first visible match in the page or in its first widget.
func shown(selector string) string {
	return fmt.Sprintf(`[document.querySelector("flash-sale, flash-sales")?.shadowRoot, document]
		.flatMap((root) => [...root?.querySelectorAll(%q) ?? []]).find((element) => element.checkVisibility())`, selector)
}

// see waits until an element shows a text, and returns all that it shows.
func (b *browser) see(selector, text string) string {
	b.t.Helper()
	return b.await(shown(selector)+".innerText", text)
}

// click uses the mouse, once the element is there, is enabled and nothing covers it.
func (b *browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.find(selector)))
}

// pointAt rests the mouse on an element.
func (b *browser) pointAt(selector string) (x, y float64) {
	b.t.Helper()
	x, y = b.find(selector)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	return x, y
}

func (b *browser) find(selector string) (x, y float64) {
	b.t.Helper()
	_, _ = fmt.Sscanf(b.await(`((element) => {
		element.scrollIntoView({block: "center"});
		const box = element.getBoundingClientRect(), x = box.x + box.width / 2, y = box.y + box.height / 2;
		return !element.disabled && element.contains(element.getRootNode().elementFromPoint(x, y)) && "at " + x + " " + y;
	})(`+shown(selector)+`)`, "at "), "at %f %f", &x, &y)
	return x, y
}

// enter types over a field's content, and presses Enter.
func (b *browser) enter(selector, text string) {
	b.t.Helper()
	b.await(`((field) => (field.focus(), field.select(), "ready"))(`+shown(selector)+`)`, "ready")
	b.do(chromedp.KeyEvent(text + "\r"))
}

// set fills a field at once, as pasting or a picker does.
func (b *browser) set(selector, value string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`((field) => (field.value = %q, field.dispatchEvent(new Event("input", {bubbles: true})), "set"))(%s)`, value, shown(selector)), "set")
}

func (b *browser) buy() {
	b.t.Helper()
	b.click(`.buy[aria-disabled="false"]`)
}

// show brings a tab to the front, which hides the one that was there.
func (b *browser) show() {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, page.BringToFront, cdp.Empty{}); err != nil {
		b.t.Fatal(err)
	}
	b.await("document.visibilityState", "visible")
}

// eval runs a statement once.
func (b *browser) eval(statement string) {
	b.t.Helper()
	if _, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](statement+`; "done"`)); err != nil {
		b.t.Fatal(err)
	}
}

// gone waits until nothing visible matches.
func (b *browser) gone(selector string) { b.t.Helper(); b.await(shown(selector), "undefined") }

// accessible fails the test for each finding of axe, which ./scripts/lint installs.
func (b *browser) accessible(name string) {
	b.t.Helper()
	axe, err := os.ReadFile("../node_modules/axe-core/axe.min.js")
	if err != nil {
		testkit.Skip(b.t, "axe is not installed (run npm ci)")
	}
	b.eval(`if (!window.axe) {` + string(axe) + `}; window.findings = undefined; axe.run({preload: false}).then(({violations, passes}) =>
		window.findings = "checked " + (passes.length > 5) + ": " + violations.map(({id, nodes}) => id + " at " + nodes.map((node) => node.target)))`)
	if found := b.await("window.findings", "checked"); found != "checked true: " {
		b.t.Errorf("axe on %s: %s", name, found)
	}
}

// fits checks that the page is accessible, and needs no sideways scrolling on a phone or a desktop. With
// FLASHGATE_TEST_SCREENSHOTS
// set to a folder, it saves both views there.
func (b *browser) fits(name string) {
	b.t.Helper()
	b.accessible(name)
	for _, width := range []int64{360, 1280} {
		b.do(chromedp.EmulateViewport(width, 900))
		b.await("(scrollTo(0, 0), document.documentElement.scrollWidth <= innerWidth)", "true")
		if folder := os.Getenv("FLASHGATE_TEST_SCREENSHOTS"); folder != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			if err == nil {
				err = os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%d.png", name, width)), picture, 0o600)
			}
			if err != nil {
				b.t.Fatal(err)
			}
		}
	}
}
