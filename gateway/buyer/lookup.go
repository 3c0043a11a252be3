package buyer

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"

	"flashgate/gateway/exchange"
	"flashgate/gateway/proxy"
	"flashgate/internal/config"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/room"
)

const (
	lookupTimeout = 5 * time.Second
	// rememberRefusal is short because signing in need not change a visitor's cookies.
	rememberRefusal = 2 * time.Second
)

var (
	noCredentials = unauthenticated("Sign in first: the shop's cookies or Authorization header are missing.")
	signedOut     = unauthenticated("Sign in first: the shop does not know this visitor.")
	lookupBusy    = reply.New(reply.Busy, "Too many sign-ins are being checked with the shop; try again.")
	lookupFailed  = reply.New(reply.Unavailable, "The shop cannot say who is signed in just now; try again.")
)

// byLookup asks the shop who the visitor is.
type byLookup struct {
	settings config.Lookup
	fetch    Fetch
	log      *zap.Logger
	flights  singleflight.Group
	slots    chan struct{}
	noBuyer  *reply.Problem
	wanted   wantedClaims
	// Kept apart, so that made-up cookies cannot push buyers out.
	buyers, refusals *memory
}

func newByLookup(settings config.Lookup, fetch Fetch, log *zap.Logger) *byLookup {
	source := "field " + settings.Field
	if settings.Header != "" {
		source = "header " + settings.Header
	}
	return &byLookup{
		settings: settings, fetch: fetch, log: log,
		slots:   make(chan struct{}, settings.Concurrency),
		noBuyer: unauthenticated("Sign in first: the shop's answer has no buyer in its %s.", source),
		buyers:  newMemory(rememberedBuyers), refusals: newMemory(rememberedRefusals),
	}
}

func (l *byLookup) identify(req *exchange.Request) (string, *reply.Problem) {
	a := l.answerWith(req, nil)
	return a.id, a.problem
}

// answerWith takes an answer from memory only if that has the named claims.
func (l *byLookup) answerWith(req *exchange.Request, claims []string) answer {
	key, problem := l.fingerprintOf(req)
	if problem != nil {
		return answer{problem: problem}
	}
	a, found := l.recall(key, claims)
	if !found {
		shared, _, _ := l.flights.Do(string(key[:]), func() (any, error) { return l.lookUp(key, req, claims), nil })
		a = shared.(answer)
	}
	return a
}

func (l *byLookup) known(req *exchange.Request) string {
	key, problem := l.fingerprintOf(req)
	if problem != nil {
		return ""
	}
	a, _ := l.buyers.get(key)
	return a.id
}

func (l *byLookup) recognise(req *exchange.Request) (room.Holder, bool) {
	key, problem := l.fingerprintOf(req)
	if problem != nil {
		return room.Holder{}, true
	}
	a, found := l.recall(key, nil)
	return holderOf(a.id), found
}

func (l *byLookup) recall(key fingerprint, claims []string) (answer, bool) {
	if a, found := l.buyers.get(key); found && a.claims.has(claims) {
		return a, true
	}
	return l.refusals.get(key)
}

func (l *byLookup) lookUp(key fingerprint, req *exchange.Request, claims []string) answer {
	if a, found := l.recall(key, claims); found { // the flight before this one has just ended
		return a
	}
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
	default:
		return answer{problem: lookupBusy}
	}
	a := l.ask(req)
	switch {
	case a.problem == nil:
		l.buyers.put(key, a, l.settings.Remember)
	case a.problem.Code == reply.Unauthenticated:
		l.refusals.put(key, a, min(rememberRefusal, l.settings.Remember))
	}
	return a
}

func (l *byLookup) ask(req *exchange.Request) answer {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	got, err := l.fetch(ctx, proxy.Question{
		Path: l.settings.Path, Header: l.headerFor(req), Post: l.settings.Method == http.MethodPost, Body: l.settings.Body.Text,
	})
	status, body := got.Status, bytes.TrimPrefix(got.Body, []byte("\uFEFF")) // PHP shops often send a byte order mark
	if status == http.StatusOK && l.settings.Body.GraphQL {
		if a, failed := l.graphQLFailure(body); failed {
			return a
		}
	}
	switch {
	case err != nil:
		l.log.Warn("buyer.lookup cannot reach the shop", zap.Error(err))
	case status == http.StatusOK && l.settings.Header != "":
		return l.readHeader(got.Header.Values(l.settings.Header))
	case status == http.StatusOK && gjson.ValidBytes(body):
		a := l.readField(gjson.GetBytes(body, l.settings.Field))
		if a.problem == nil {
			a.claims = l.wanted.keep(body)
		}
		return a
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusNoContent, status/100 == 3:
		return answer{problem: signedOut}
	case status == http.StatusTooManyRequests:
		return answer{problem: lookupBusy}
	default:
		l.log.Warn("buyer.lookup needs 200 with JSON, or 401, from the shop; check buyer.lookup.path", zap.Int("status", status))
	}
	return answer{problem: lookupFailed}
}

func (l *byLookup) readField(field gjson.Result) answer {
	if field.Type == gjson.Number {
		return l.readID(field.Raw)
	}
	return l.readID(field.Str)
}

func (l *byLookup) readHeader(values []string) answer {
	if len(slices.Compact(values)) > 1 {
		l.log.Warn("the shop's answer has buyer.lookup.header more than once, with different values")
		return answer{problem: lookupFailed}
	} else if len(values) == 0 {
		return l.readID("")
	}
	return l.readID(values[0])
}

func (l *byLookup) readID(id string) answer {
	switch {
	case id == "" || id == "0": // many shops give every signed-out visitor the id 0
		return answer{problem: l.noBuyer}
	case !sale.RealBuyer(id):
		return answer{problem: invalidID}
	}
	return answer{id: id}
}
