package buyer

import (
	"bytes"
	"context"
	"crypto/sha256"
	"net/http"
	"time"

	"github.com/tidwall/gjson"
	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"

	"flashgate/gateway/request"
	"flashgate/internal/config"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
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
	noField  *reply.Problem
	// Kept apart, so that made-up cookies cannot push buyers out.
	buyers, refusals *memory
}

func newByLookup(settings config.Lookup, fetch Fetch, log *zap.Logger) *byLookup {
	return &byLookup{
		settings: settings, fetch: fetch, log: log,
		slots:   make(chan struct{}, settings.Concurrency),
		noField: unauthenticated("Sign in first: the shop's answer has no buyer in its field %s.", settings.Field),
		buyers:  newMemory(rememberedBuyers), refusals: newMemory(rememberedRefusals),
	}
}

func (l *byLookup) identify(req *request.Request) (string, *reply.Problem) {
	key, problem := fingerprintOf(req)
	if problem != nil {
		return "", problem
	}
	a, found := l.recall(key)
	if !found {
		shared, _, _ := l.flights.Do(string(key[:]), func() (any, error) { return l.lookUp(key, req), nil })
		a = shared.(answer)
	}
	return a.id, a.problem
}

func (l *byLookup) known(req *request.Request) string {
	key, problem := fingerprintOf(req)
	if problem != nil {
		return ""
	}
	a, _ := l.buyers.get(key)
	return a.id
}

// fingerprintOf covers all that the shop may tell visitors apart by. No header value holds a line break.
func fingerprintOf(req *request.Request) (fingerprint, *reply.Problem) {
	cookies, authorization := req.Header("Cookie"), req.Header("Authorization")
	switch {
	case len(authorization) > 1:
		return fingerprint{}, repeatedAuthorization
	case len(cookies) == 0 && len(authorization) == 0:
		return fingerprint{}, noCredentials
	}
	text := append(append(make([]byte, 0, 2048), req.Host()...), '\n')
	for _, value := range authorization {
		text = append(text, value...)
	}
	for _, value := range cookies {
		text = append(append(text, '\n'), value...)
	}
	return sha256.Sum256(text), nil
}

func (l *byLookup) recall(key fingerprint) (answer, bool) {
	if a, found := l.buyers.get(key); found {
		return a, true
	}
	return l.refusals.get(key)
}

func (l *byLookup) lookUp(key fingerprint, req *request.Request) answer {
	if a, found := l.recall(key); found { // the flight before this one has just ended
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

func (l *byLookup) ask(req *request.Request) answer {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	status, body, err := l.fetch(ctx, l.settings.Path, lookupHeader(req))
	body = bytes.TrimPrefix(body, []byte("\uFEFF")) // PHP shops often send a byte order mark
	switch {
	case err != nil:
		l.log.Warn("buyer.lookup cannot reach the shop", zap.Error(err))
	case status == http.StatusOK && gjson.ValidBytes(body):
		return l.readField(gjson.GetBytes(body, l.settings.Field))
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
	id := field.Str
	if field.Type == gjson.Number {
		id = field.Raw
	}
	switch {
	case id == "" || id == "0": // many shops give every signed-out visitor the id 0
		return answer{problem: l.noField}
	case !sale.ValidBuyer(id):
		return answer{problem: invalidID}
	}
	return answer{id: id}
}

func lookupHeader(req *request.Request) http.Header {
	header := http.Header{
		"Accept":            {"application/json"},
		"Host":              {string(req.Host())},
		"X-Forwarded-For":   {req.IP().String()},
		"X-Forwarded-Host":  {string(req.Host())},
		"X-Forwarded-Proto": {"http"},
	}
	if req.Secure() {
		header.Set("X-Forwarded-Proto", "https")
	}
	// Some shops end a session whose User-Agent changes.
	for _, name := range []string{"Cookie", "Authorization", "User-Agent"} {
		for _, value := range req.Header(name) {
			header.Add(name, string(value))
		}
	}
	return header
}
