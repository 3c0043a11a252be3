package pagecache

import (
	"fmt"
	"net/http"
	"time"

	"go.uber.org/zap"

	"flashgate/gateway/http1"
	"flashgate/gateway/proxy"
	"flashgate/internal/reply"
)

// The pause after a fetch that failed doubles from shortPause to longPause. The very first failure has none, since it
// may be a single one, and visitors get the failure for as long as the pause lasts.
const shortPause, longPause = 125 * time.Millisecond, 2 * time.Second

var (
	shopOverloaded = reply.New(reply.Busy, "The shop cannot give this page at present. Try again shortly.")
	shopFails      = reply.New(reply.ShopDown, "The shop failed on this page.")
	panicked       = reply.New(reply.Internal, "The gateway failed on this request. Its log says why.")
)

// isFailure reports whether a status tells of the shop's state, and not of the page.
func isFailure(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// readFailure keeps the shop's own error page if that may be shared.
func (f *fetch) readFailure(shopReply *proxy.Reply) *item {
	f.complain(fmt.Errorf("the shop answered with status %d", shopReply.Status))
	made := &item{failures: 1}
	if _, why := judge(shopReply.Fields, f.policy); why == "" {
		made.page, _, _ = readPage(shopReply, f.policy)
	}
	switch {
	case made.page != nil:
	case shopReply.Status == http.StatusServiceUnavailable || shopReply.Status == http.StatusTooManyRequests:
		made.problem = shopOverloaded
	default:
		made.problem = shopFails
	}
	return made
}

// keepFailure has visitors get the failure during its pause, so that they do not all go to the shop.
func (f *fetch) keepFailure(made, former *item) fetched {
	made.freshUntil = http1.Now()
	if former != nil && former.failures > 0 {
		const maxDoublings = 4
		made.failures += former.failures
		made.freshUntil += min(shortPause<<min(former.failures-1, maxDoublings), longPause, f.policy.For)
	}
	made.usableUntil = made.freshUntil
	return fetched{item: made, vary: f.store.put(made, f, nil)}
}

// isSetback reports whether the shop has failed, or had no room for the fetch.
func (got fetched) isSetback() bool {
	return got.item != nil && got.item.failures > 0 || got.item == nil && !got.lookAgain && !got.causeIsBusy
}

// pause is for a stale page whose refresh has had a setback.
func (i *item) pause(length time.Duration) { i.retryAt.Store(int64(http1.Now() + length)) }

func (i *item) isPaused(now time.Duration) bool { return int64(now) < i.retryAt.Load() }

// failedLately is false for a failure of long ago, from which the shop may have recovered.
func (i *item) failedLately(now time.Duration) bool {
	retryAt := time.Duration(i.retryAt.Load())
	return retryAt > 0 && now < retryAt+patience
}

func (f *fetch) complain(err error) {
	f.failures.Warn("the cache got no page from the shop", zap.String("rule", f.policy.rule.Name), zap.Error(err))
}

// confinePanic keeps the process alive.
func (f *fetch) confinePanic(got *fetched) {
	if cause := recover(); cause != nil {
		f.metrics.Panics.Inc()
		f.failures.Error("a fetch of the cache caused a panic", zap.Any("cause", cause), zap.Stack("stack"))
		*got = fetched{item: &item{failures: 1, problem: panicked}}
	}
}
