package e2e

import (
	"bytes"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"flashgate/internal/testkit"
	"flashgate/room"
)

const (
	// The requests for a place that a mishap can befall.
	onPoll = "GET place"
	onJoin = "POST place"
)

// roomfront is a shop behind the room "drop", a gateway and a bad line. Only /form lies outside the room.
type roomfront struct {
	*node
	*badLine
	t *testing.T
	// posts counts those that reached the shop.
	posts *atomic.Int64
}

// newRoomfront takes further keys of the room, each with a comma before it.
func newRoomfront(t *testing.T, keys string, change ...func(*site)) roomfront {
	posts := new(atomic.Int64)
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		writePage(w, `<p id="shop">`+html.EscapeString(r.Method+" "+r.URL.RequestURI())+`</p>
			<form method="post" action="/cart?x=1#items"><button name="add" value="1">Add</button></form>`)
	}))
	t.Cleanup(shop.Close)
	s := newSite(t)
	s.Shop = shop.URL
	s.Extra = "rooms: [{id: drop, title: Spring drop, capacity: 1" + keys + "}]\n" +
		"rules: [{name: whole-shop, room: drop, unless: [{path: /form}]}]\n"
	for _, apply := range change {
		apply(s)
	}
	n := s.start()
	return roomfront{n, newBadLine(t, "http://"+n.Address), t, posts}
}

// steerDrop sends one of the operator's commands to the room "drop".
func (n *node) steerDrop(command, body string) {
	t := n.site.t
	t.Helper()
	testkit.Eventually(t, "the room takes "+command, func() bool {
		return n.admin(http.MethodPost, "/api/rooms/drop/"+command, body).Status == http.StatusOK
	})
}

// fill lets in the one visitor for whom the room has space.
func (s roomfront) fill() *placeHolder {
	s.t.Helper()
	return s.holdPlace("drop").await("state", "admitted")
}

// tally counts some requests from now on, and lets them through.
func (l *badLine) tally(requests string) *atomic.Int64 {
	seen := new(atomic.Int64)
	l.set(requests, func(w http.ResponseWriter, forward func(http.ResponseWriter)) {
		seen.Add(1)
		forward(w)
	})
	return seen
}

func refuseWith(status int, code string) mishap {
	return func(w http.ResponseWriter, _ func(http.ResponseWriter)) {
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"code": %q, "detail": "A mishap."}`, code)
	}
}

// standAt answers a poll as a long line would.
func standAt(ahead, waitSeconds int) mishap {
	return func(w http.ResponseWriter, _ func(http.ResponseWriter)) {
		fmt.Fprintf(w, `{"state": "waiting", "poll_seconds": 0.2, "ahead": %d, "wait_seconds": %d, "remaining": 5, "sold_out": false}`, ahead, waitSeconds)
	}
}

// askNow spares a test the wait for the page's next poll.
func (b *browser) askNow() { b.t.Helper(); b.eval(`dispatchEvent(new Event("online"))`) }

// endPlace gives up the place behind the page's back.
func (b *browser) endPlace() {
	b.t.Helper()
	b.eval(`window.placeEnded = false; fetch("` + dropPlace + `", {method: "DELETE"}).then(() => placeEnded = true)`)
	b.await("window.placeEnded ?? true", "true") // the page may have moved on already
}

// sleep hides the page and stops its timers, as a phone does, while something happens.
func (b *browser) sleep(meanwhile func()) {
	b.t.Helper()
	setState := func(state page.SetWebLifecycleStateState) {
		if _, err := chromedp.Call(b.ctx, page.SetWebLifecycleState, page.SetWebLifecycleStateParams{State: state}); err != nil {
			b.t.Fatal(err)
		}
	}
	b.newTab().show()
	b.await("document.visibilityState", "hidden")
	setState(page.SetWebLifecycleStateStateFrozen)
	meanwhile()
	setState(page.SetWebLifecycleStateStateActive)
	b.show()
}

// askInAnHour has 77 ahead, and puts the next poll so far off that only waking can bring it.
func askInAnHour(w http.ResponseWriter, _ func(http.ResponseWriter)) {
	fmt.Fprint(w, `{"state": "waiting", "poll_seconds": 3600, "ahead": 77, "sold_out": false}`)
}

// losePlace ends the browser's place, and has its polls told a cause, "forgotten" or "missed", until it takes another.
func (l *badLine) losePlace(b *browser, cause string) (joins *atomic.Int64) {
	b.t.Helper()
	joins = l.tally(onJoin)
	var hasPolled atomic.Bool
	l.set(onPoll, func(w http.ResponseWriter, forward func(http.ResponseWriter)) {
		hasPolled.Store(true)
		reply := httptest.NewRecorder()
		if forward(reply); reply.Code == http.StatusNotFound && joins.Load() == 0 {
			reply.Body = bytes.NewBufferString(`{"code": "no_place", "detail": "A mishap.", "` + cause + `": true}`)
		}
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
	b.askNow()
	testkit.Eventually(b.t, "the page heeds no earlier poll, which would be told no cause", hasPolled.Load)
	b.endPlace()
	b.askNow()
	testkit.Eventually(b.t, "a new place is taken", func() bool { return joins.Load() > 0 })
	l.set(onPoll, nil)
	return joins
}

// disableScripts stops the page's own scripts. Those of the test still run.
func (b *browser) disableScripts() {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		b.t.Fatal(err)
	}
}

// providerScript has the explicit rendering that the providers share. Its widget is a button, which must be reset before
// it can be pressed again, and which it refuses to put in a shadow root.
const providerScript = `{
	const query = new URL(document.currentScript.src).searchParams, widgets = [];
	let solved = 0;
	window[%q] = {
		render(box, {sitekey, action, callback}) {
			if (box.getRootNode() !== document || query.get("render") !== "explicit") throw new Error("not rendered as the manual says");
			if (action !== (this === window.turnstile ? "flashgate_room" : undefined)) throw new Error("only Turnstile takes the action");
			const button = Object.assign(document.createElement("button"), {className: "solve", textContent: "I am a person"});
			button.onclick = () => { button.disabled = true; callback(sitekey + "-" + ++solved); };
			box.append(button);
			return widgets.push(button) - 1;
		},
		reset(id) { widgets[id].disabled = false; },
	};
	window[query.get("onload")]();
}`

// standInProvider serves a provider's script and its siteverify call, which takes each token once, but never a page's
// first. It gives the room's challenge key, with a comma before it.
func standInProvider(t *testing.T, provider room.Provider) string {
	apiName := map[room.Provider]string{room.Turnstile: "turnstile", room.HCaptcha: "hcaptcha", room.ReCaptcha: "grecaptcha"}[provider]
	var used sync.Map
	routes := http.NewServeMux()
	routes.HandleFunc("GET /v1/api.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprintf(w, providerScript, apiName)
	})
	routes.HandleFunc("POST /siteverify", func(w http.ResponseWriter, r *http.Request) {
		token := r.PostFormValue("response")
		_, wasUsed := used.LoadOrStore(token, true)
		isGood := strings.HasPrefix(token, "site-") && token != "site-1" && !wasUsed
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"success": %t}`, isGood && r.PostFormValue("secret") == "hush" && r.PostFormValue("remoteip") == "127.0.0.1")
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return fmt.Sprintf(`, challenge: {provider: %s, site_key: site, secret: hush, script_url: "%s/v1/api.js", verify_url: "%[2]s/siteverify"}`,
		provider, server.URL)
}

// solveChallenge fails once, and passes after the widget has been reset.
func (b *browser) solveChallenge() {
	b.t.Helper()
	b.click(".solve")
	b.click(".solve")
}
