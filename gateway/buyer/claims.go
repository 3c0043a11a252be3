package buyer

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"flashgate/gateway/exchange"
	"flashgate/internal/reply"
	"flashgate/tier"
)

const (
	// maxKeptClaims bounds the bytes of claims that are remembered with one buyer's lookup.
	maxKeptClaims = 4 << 10
	// maxWantedClaims bounds the names for which they are. It has room for all that one list of tiers can read.
	maxWantedClaims = 2 * tier.MaxTiers * tier.MaxTests
)

var claimsTooLarge = reply.Newf(reply.Unavailable, "The claims that the tiers read come to more than %d bytes in the shop's answer for this buyer.", maxKeptClaims)

// Claims gives what the shop says about the request's buyer, or at least those claims that the tiers read. It may ask the
// shop. A way that has no claims is refused, since tiers that hold some buyers back would hold back nobody.
func (i *Identifier) Claims(req *exchange.Request, tiers tier.List) (tier.Claims, *reply.Problem) {
	if why := i.settings.Buyer.WhyNoClaims(); why != "" {
		return nil, reply.Newf(reply.Unavailable, "The tiers read claims, but %s.", why)
	}
	switch way := i.way.(type) {
	case *byJWT:
		return way.claims(req)
	case *byLookup:
		return way.claims(req, tiers.ClaimNames())
	}
	return nil, notConfigured
}

// claims are read from the JWT each time, so they take no memory.
func (j *byJWT) claims(req *exchange.Request) (tier.Claims, *reply.Problem) {
	if _, problem := j.identify(req); problem != nil {
		return nil, problem
	}
	text, _ := j.credential(req)
	payload, err := base64.RawURLEncoding.AppendDecode(make([]byte, 0, 512), text[bytes.IndexByte(text, '.')+1:bytes.LastIndexByte(text, '.')])
	if err != nil {
		return nil, jwtMalformed
	}
	return tier.JSON(payload), nil
}

// claims asks the shop again if the answer in memory is from before a tier first read one of the names.
func (l *byLookup) claims(req *exchange.Request, names []string) (tier.Claims, *reply.Problem) {
	l.wanted.add(names)
	a := l.answerWith(req, names)
	switch {
	case a.problem != nil:
		return nil, a.problem
	case !a.claims.has(names):
		return nil, lookupBusy // it shared a lookup that had set out before
	case slices.ContainsFunc(names, a.claims.dropped):
		return nil, claimsTooLarge
	}
	return a.claims, nil
}

// wantedClaims are the names that tiers have read. A shop's answer can be large and personal, so only these are kept of it.
type wantedClaims struct {
	mutex sync.Mutex
	names []string // replaced, and never changed
}

func (w *wantedClaims) add(names []string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if containsAll(w.names, names) {
		return
	}
	if len(w.names)+len(names) > maxWantedClaims {
		w.names = nil
	}
	w.names = slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.names, names))))
}

// keep returns nil while no tier has read a claim.
func (w *wantedClaims) keep(body []byte) *keptClaims {
	w.mutex.Lock()
	names := w.names
	w.mutex.Unlock()
	if len(names) == 0 {
		return nil
	}
	kept, all, space := &keptClaims{names, make([]string, len(names))}, tier.JSON(body), maxKeptClaims
	for i, name := range names {
		if raw := all.Claim(name).Raw; len(raw) > space {
			kept.values[i] = droppedClaim
		} else {
			kept.values[i], space = strings.Clone(raw), space-len(raw)
		}
	}
	return kept
}

// droppedClaim stands for a value that there was no space for. It is not JSON.
const droppedClaim = "…"

// keptClaims has the JSON of each name. That of a claim which the shop did not give is empty.
type keptClaims struct{ names, values []string }

func (k *keptClaims) has(names []string) bool {
	return len(names) == 0 || k != nil && containsAll(k.names, names)
}

func (k *keptClaims) dropped(name string) bool {
	return k.values[slices.Index(k.names, name)] == droppedClaim
}

func (k *keptClaims) Claim(name string) gjson.Result {
	return gjson.Parse(k.values[slices.Index(k.names, name)])
}

func containsAll(all, some []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}
