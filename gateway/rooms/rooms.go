// Package rooms is the waiting rooms of one gateway. It runs their lines, and has what HTTP adds to a line: the routes,
// tickets in cookies and headers, the challenge, a browser's parallel first requests, and the shop's own stock. Start reading
// at Enter, which every request for a place or a pass goes through.
package rooms

import (
	"context"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"flashgate/gateway/limit"
	"flashgate/gateway/proxy"
	"flashgate/internal/config"
	"flashgate/internal/logging"
	"flashgate/internal/redisconn"
	"flashgate/room"
)

const (
	superviseEvery = 250 * time.Millisecond
	clockEvery     = time.Second
	// restAfter is how long the empty room of a sale is followed after its last request.
	restAfter = 2 * time.Minute
)

// Parts are what rooms use of their gateway.
type Parts struct {
	Redis    *redisconn.Conn
	Limiters *limit.Limiters
	Log      *zap.Logger
	// Fetch sends a GET to the shop.
	Fetch func(ctx context.Context, path string, header http.Header) (proxy.Fetched, error)
	// SaleRoom gives the present settings of a sale's room, or nil if it has none. known is false while that is in doubt.
	SaleRoom func(id string) (settings *room.Settings, known bool)
}

// Rooms outlive reloads.
type Rooms struct {
	Parts
	failures *zap.Logger
	firsts   *firstRequests
	verifier *verifier

	life context.Context
	end  context.CancelFunc

	// changing lets one goroutine at a time replace running.
	changing sync.Mutex
	running  atomic.Pointer[map[string]*Room]
}

// New follows no room until it is configured.
func New(parts Parts) *Rooms {
	rs := &Rooms{Parts: parts, failures: logging.Sparse(parts.Log), firsts: newFirstRequests(), verifier: newVerifier()}
	rs.life, rs.end = context.WithCancel(context.Background())
	rs.running.Store(&map[string]*Room{})
	go rs.supervise()
	return rs
}

// Close stops following all rooms. What this gateway has offered stays in Redis, so that others wait for its visitors.
func (rs *Rooms) Close() { rs.end() }

func (rs *Rooms) followShop(cfg *config.Config) (ofShop map[string]*Room) {
	ofShop = map[string]*Room{}
	rs.change(func(running map[string]*Room) {
		for id, r := range running {
			if r.Settings().OfSale == (cfg.Room(id) != nil) {
				r.stop()
				delete(running, id)
			}
		}
		for i := range cfg.Rooms {
			settings := &cfg.Rooms[i]
			if running[settings.ID] == nil {
				running[settings.ID] = rs.start(settings)
			}
			running[settings.ID].configure(settings)
			ofShop[settings.ID] = running[settings.ID]
		}
	})
	return ofShop
}

// ofSale finds a sale's room, and starts to follow it at the first request. It returns nil if the sale has none.
func (rs *Rooms) ofSale(id string) *Room {
	r := (*rs.running.Load())[id]
	if r == nil {
		settings, _ := rs.SaleRoom(id)
		if settings == nil {
			return nil
		}
		rs.change(func(running map[string]*Room) {
			if r = running[id]; r == nil {
				r = rs.start(settings)
				running[id] = r
			}
		})
	}
	if !r.Settings().OfSale {
		return nil
	}
	if !r.wanted.Load() {
		r.wanted.Store(true)
	}
	r.firstSync()
	return r
}

func (rs *Rooms) change(edit func(running map[string]*Room)) {
	rs.changing.Lock()
	defer rs.changing.Unlock()
	next := maps.Clone(*rs.running.Load())
	edit(next)
	rs.running.Store(&next)
}

func (rs *Rooms) supervise() {
	var clockRead time.Time
	for ticker := time.Tick(superviseEvery); rs.life.Err() == nil; {
		running := *rs.running.Load()
		for id, r := range running {
			if r.Settings().OfSale && !rs.followSale(r) {
				rs.change(func(running map[string]*Room) {
					if running[id] == r {
						delete(running, id)
					}
				})
				r.stop()
			}
		}
		if len(running) > 0 && time.Since(clockRead) >= clockEvery {
			_ = rs.Redis.SyncClock(rs.life) // the lines report an outage
			clockRead = time.Now()
		}
		select {
		case <-ticker:
		case <-rs.life.Done():
		}
	}
}

// followSale gives a sale's room its present settings, and reports whether it is still worth following.
func (rs *Rooms) followSale(r *Room) bool {
	settings, known := rs.SaleRoom(r.ID)
	if settings != nil {
		r.configure(settings)
	}
	if r.wanted.Swap(false) || !r.Resting() {
		r.restsFrom = time.Now().Add(restAfter)
	}
	return (settings != nil || !known) && time.Now().Before(r.restsFrom)
}
