package pagecache

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.uber.org/zap"

	"flashgate/gateway/guard"
	"flashgate/gateway/http1"
	"flashgate/gateway/proxy"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
)

const (
	// maxFetches bounds the fetches under way, and again the refreshes. Each can hold a page of max_page.
	maxFetches = 128
	// retryRefresh is the longest pause after a refresh that failed.
	retryRefresh = 2 * time.Second
)

var (
	errShopFails = errors.New("the shop answered with a 5xx status")
	panicked     = reply.New(reply.Internal, "The gateway failed on this request. Its log says why.")
)

// fetch is one request of the cache to the shop. It has copies of all that it needs, and so outlives its visitor.
type fetch struct {
	*Cache
	policy *Policy
	tally  *metrics.Tally
	slots  guard.FetchSlots

	own        proxy.OwnRequest
	resource   string   // the key without its variant
	vary       []string // as known before
	lines      string   // the visitor's header lines that vary names
	encoding   string
	generation uint64
	stale      *item // that it refreshes, if any
}

// fetched is a fetch's result. With neither an item nor a problem, it could not be made.
type fetched struct {
	item    *item
	vary    []string
	problem *reply.Problem
	// lookAgain says that it was not needed, since another has meanwhile shown what the page varies by.
	lookAgain bool
	// causeIsBusy says that its visitor has no slot free. Another visitor can still cause it.
	causeIsBusy bool
}

func (v *visit) newFetch(vary []string, generation uint64, stale *item) *fetch {
	f := &fetch{
		Cache: v.Cache, policy: v.policy, tally: v.tally, slots: v.limits.FetchSlots(), vary: vary, generation: generation, stale: stale,
		resource: string(v.key.text[:v.key.resource]), encoding: identity,
		lines: strings.TrimPrefix(string(v.key.variant(v.request, vary)[v.key.resource:]), "\n"),
		own:   proxy.OwnRequest{Target: string(v.key.target), Host: string(v.request.Host())},
	}
	if slices.Contains(vary, acceptEncoding) {
		f.encoding = v.key.accepted().offer()
	}
	if stale == nil {
		f.own.Cause = v.request.IP()
	}
	f.own.Fields = []byte(f.lines)
	for _, field := range [...][2]string{
		{acceptEncoding, f.encoding}, {"Accept", "*/*"}, {"User-Agent", "flashgate"}, {"Origin", string(v.key.origin)},
		{"X-Forwarded-For", proxy.Nobody}, {"X-Forwarded-Proto", v.key.scheme}, {"X-Forwarded-Host", f.own.Host},
	} {
		if field[1] != "" && f.linesOf(field[0]) == "" {
			f.own.Fields = http1.AppendField(f.own.Fields, field[0], field[1])
		}
	}
	return f
}

// linesOf gives the visitor's lines with a name, of those that are sent.
func (f *fetch) linesOf(name string) (lines string) {
	for line := range strings.Lines(f.lines) {
		if strings.HasPrefix(line, name+":") {
			lines += line
		}
	}
	return lines
}

// variantKey is the key of a request that has just the header lines that this fetch sends.
func (f *fetch) variantKey(vary []string) string {
	if len(vary) == 0 {
		return f.resource
	}
	text := f.resource + "\n"
	for _, name := range vary {
		if name == acceptEncoding {
			text += name + ": " + f.encoding + "\r\n"
		} else {
			text += f.linesOf(name)
		}
	}
	return text
}

// flightKey has the generation, so that nobody who asks after a purge is given a page from before it.
func (f *fetch) flightKey() string {
	return strconv.FormatUint(f.generation, 10) + " " + f.variantKey(f.vary)
}

// run refreshes a stale page. Whoever finds the page gone meanwhile waits for this same fetch.
func (f *fetch) run() {
	got, _, _ := f.flights.Do(f.flightKey(), func() (any, error) { return f.load(), nil })
	next := http1.Now()
	if !got.(fetched).causeIsBusy {
		next += min(f.policy.For, retryRefresh)
	}
	f.stale.refreshAt.Store(int64(next))
}

func (f *fetch) load() (got fetched) {
	defer f.confinePanic(&got)
	// Another fetch may have ended between the lookup and the start of this one.
	if found := f.store.peek(f.variantKey(f.vary)); found != nil && found != f.stale && http1.Now() < found.freshUntil {
		return fetched{item: found, vary: f.vary}
	} else if found == nil && f.vary == nil && f.store.hasVariants(f.resource) {
		return fetched{lookAgain: true}
	}
	release, personal := f.slots.Take()
	if release == nil {
		return fetched{causeIsBusy: personal}
	}
	defer release()
	underWay := &f.fetching
	if f.stale != nil {
		underWay = &f.refreshing
	}
	defer underWay.Add(-1)
	if underWay.Add(1) > maxFetches {
		return fetched{}
	}

	got, err := f.ask()
	if problem := proxy.ProblemOf(err); err != nil && problem.Code != reply.Busy {
		f.failures.Warn("the cache got no page from the shop", zap.String("rule", f.policy.rule.Name), zap.Error(err))
		return fetched{problem: problem}
	}
	return got
}

func (f *fetch) ask() (got fetched, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), f.policy.timeout)
	defer cancel()
	f.own.Fields = http1.AppendField(f.own.Fields, "X-Request-Id", rand.Text())
	f.tally.Count(metrics.CacheFetch)
	began := http1.Now()
	made := &item{path: strings.SplitN(f.own.Target, "?", 2)[0]}
	var named []string
	err = f.policy.shop.Get(ctx, &f.own, func(shopReply *proxy.Reply) (err error) {
		f.metrics.ShopSeconds.Observe((http1.Now() - began).Seconds())
		if shopReply.Status >= http.StatusInternalServerError && f.stale != nil {
			return fmt.Errorf("%w, %d", errShopFails, shopReply.Status)
		}
		if named, made.unstorable = judge(shopReply, f.policy); made.unstorable == "" {
			made.page, made.unstorable, err = readPage(shopReply, f.policy.maxPage)
		}
		if made.page == nil {
			named = nil
		}
		if leavesCodingToShop(shopReply.Fields, made.unstorable) {
			named = append(named, acceptEncoding)
		}
		if made.unstorable == unframed && f.stale != nil {
			return io.ErrUnexpectedEOF // the page was whole before, so this one is cut off
		}
		return err
	})
	if err != nil {
		return fetched{}, err
	}
	if made.page != nil {
		f.compressNew(made, f.store.peek(f.variantKey(f.vary)))
	}
	made.freshUntil = http1.Now() + f.policy.For
	if made.usableUntil = made.freshUntil; made.page != nil {
		made.usableUntil += f.policy.Stale
	}
	// What was sent stays in the key even if the page no longer names it, since it may hold it all the same.
	vary := f.store.put(made, f.resource, slices.Concat(f.vary, named), f.variantKey, f.generation)
	return fetched{item: made, vary: vary}, nil
}

// confinePanic keeps the process alive, which singleflight would end.
func (f *fetch) confinePanic(got *fetched) {
	if cause := recover(); cause != nil {
		f.metrics.Panics.Inc()
		f.failures.Error("a fetch of the cache caused a panic", zap.Any("cause", cause), zap.Stack("stack"))
		*got = fetched{problem: panicked}
	}
}
