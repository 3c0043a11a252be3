package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"flashgate/internal/sale"
	"flashgate/internal/testkit"
)

// browser is a headless Chromium with one tab and a fresh profile. Any script error, and any breach of a content
// security policy, fails its test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T, language string) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testkit.Program(t, "chromium", "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.StartTimeout(testkit.Timeout))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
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

// newTab shares the browser's cookies and storage.
func (b *browser) newTab() *browser {
	ctx, closeTab := chromedp.NewContext(b.ctx)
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
	return fmt.Sprintf(`[document.querySelector("flash-sale")?.shadowRoot, document]
		.flatMap((root) => [...root?.querySelectorAll(%q) ?? []]).find((element) => element.checkVisibility())`, selector)
}

// see waits until an element shows a text, and returns all that it shows.
func (b *browser) see(selector, text string) string {
	b.t.Helper()
	return b.await(shown(selector)+".innerText", text)
}

// click uses the mouse, once the element is there and nothing covers it.
func (b *browser) click(selector string) {
	b.t.Helper()
	var x, y float64
	_, _ = fmt.Sscanf(b.await(`((element) => {
		element.scrollIntoView({block: "center"});
		const box = element.getBoundingClientRect(), x = box.x + box.width / 2, y = box.y + box.height / 2;
		return element.contains(element.getRootNode().elementFromPoint(x, y)) && "at " + x + " " + y;
	})(`+shown(selector)+`)`, "at "), "at %f %f", &x, &y)
	b.do(chromedp.MouseClickXY(x, y))
}

// enter types over a field's content, and presses Enter.
func (b *browser) enter(selector, text string) {
	b.t.Helper()
	b.await(`((field) => (field.focus(), field.select(), "ready"))(`+shown(selector)+`)`, "ready")
	b.do(chromedp.KeyEvent(text + "\r"))
}

func (b *browser) buy() {
	b.t.Helper()
	b.click(`.buy[aria-disabled="false"]`)
}

// fits checks that the page needs no sideways scrolling on a phone or a desktop. With FLASHGATE_TEST_SCREENSHOTS
// set to a folder, it saves both views there.
func (b *browser) fits(name string) {
	b.t.Helper()
	for _, width := range []int64{375, 1280} {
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

// mishap stands in for the gateway on a purchase request. forward passes the request on.
type mishap func(w http.ResponseWriter, forward func(http.ResponseWriter))

// badLine stands between a browser and a gateway, and lets mishaps befall purchase requests.
type badLine struct {
	URL string
	// strangers counts the requests for the visitor's identity that had no cookie.
	strangers atomic.Int64

	mu     sync.Mutex
	mishap mishap
	tokens []string
	times  []time.Time
}

func newBadLine(t *testing.T, gateway string) *badLine {
	target, _ := url.Parse(gateway)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	line := &badLine{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/_flash/me" && len(r.Cookies()) == 0 {
			line.strangers.Add(1)
		}
		var befalls mishap
		if token := r.Header.Get(sale.TokenHeader); token != "" {
			line.mu.Lock()
			line.tokens, line.times, befalls = append(line.tokens, token), append(line.times, time.Now()), line.mishap
			line.mu.Unlock()
		}
		if befalls == nil {
			proxy.ServeHTTP(w, r)
			return
		}
		befalls(w, func(w http.ResponseWriter) { proxy.ServeHTTP(w, r) })
	}))
	t.Cleanup(server.Close)
	line.URL = server.URL
	return line
}

func (l *badLine) set(m mishap) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mishap = m
}

// purchases lists the token and the time of each purchase request so far.
func (l *badLine) purchases() ([]string, []time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.tokens), slices.Clone(l.times)
}

func loseReply(_ http.ResponseWriter, forward func(http.ResponseWriter)) {
	forward(httptest.NewRecorder())
	panic(http.ErrAbortHandler)
}
