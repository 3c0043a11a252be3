package buyer

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"go.uber.org/zap"
)

const (
	refreshEvery = 5 * time.Minute
	refreshGap   = 5 * time.Second // the least between two fetches, whatever key ids visitors make up
	fetchTimeout = 10 * time.Second
	keyWait      = 2 * time.Second // of a request, for a fetch under way
)

var errUnknownKey = errors.New("no fetched key has the JWT's id")

// keySet follows a jwks_url. It schedules the fetches itself because keyfunc's own client blocks on the first one,
// and cannot tell a key server that is down from a JWT that is wrong.
type keySet struct {
	url     string
	log     *zap.Logger
	stopped context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	skipped []string // by the last fetch; only the fetch under way touches it

	mutex    sync.Mutex
	keys     keyfunc.Keyfunc // the last good set; nil before the first
	fetching chan struct{}   // closed when the fetch under way ends; nil when there is none
	lastTry  time.Time
	healthy  bool // the last fetch succeeded
}

func watchKeys(address string, log *zap.Logger) *keySet {
	k := &keySet{url: address, log: log}
	k.stopped, k.stop = context.WithCancel(context.Background())
	k.running.Go(func() {
		for k.stopped.Err() == nil {
			pause := refreshEvery
			if !k.awaitFresh() {
				pause = refreshGap
			}
			select {
			case <-time.After(pause):
			case <-k.stopped.Done():
			}
		}
	})
	return k
}

func (k *keySet) close() {
	k.mutex.Lock()
	k.stop()
	k.mutex.Unlock()
	k.running.Wait()
}

// find is a jwt.Keyfunc that reads only memory.
func (k *keySet) find(token *jwt.Token) (any, error) {
	k.mutex.Lock()
	keys := k.keys
	k.mutex.Unlock()
	if keys == nil {
		return nil, errUnknownKey
	}
	key, err := keys.Keyfunc(token)
	if errors.Is(err, jwkset.ErrKeyNotFound) {
		return nil, errUnknownKey
	}
	return key, err
}

// awaitFresh fetches the keys unless that was tried just now, and reports whether they are up to date.
func (k *keySet) awaitFresh() bool {
	if fetching := k.startFetch(); fetching != nil {
		select {
		case <-fetching:
		case <-time.After(keyWait):
			return false
		}
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.healthy
}

func (k *keySet) startFetch() <-chan struct{} {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.fetching == nil && time.Since(k.lastTry) >= refreshGap && k.stopped.Err() == nil {
		k.fetching = make(chan struct{})
		k.running.Go(k.refresh)
	}
	return k.fetching
}

func (k *keySet) refresh() {
	keys, skipped, err := fetchKeys(k.stopped, k.url)
	if len(skipped) > 0 && !slices.Equal(skipped, k.skipped) {
		k.log.Warn("keys of buyer.jwt.jwks_url were skipped, so JWTs signed with them are refused; have the issuer mend them",
			zap.Strings("keys", skipped))
	}
	k.skipped = skipped
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // the URL's query can hold an API key
	}
	if err != nil && k.stopped.Err() == nil {
		k.log.Warn("cannot fetch buyer.jwt.jwks_url; the keys fetched before stay in use", zap.Error(err))
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.healthy = err == nil; k.healthy {
		k.keys = keys
	}
	close(k.fetching)
	k.fetching, k.lastTry = nil, time.Now()
}
