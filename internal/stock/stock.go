// Package stock is the sales as Redis holds them: one typed method for each script.
package stock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/redis/go-redis/v9"

	"flashgate/internal/batch"
	"flashgate/internal/redisconn"
	"flashgate/internal/sale"
)

// Bounds on the requests of one sale in one process. A batch stays short enough not to stall Redis.
const (
	maxBatch   = 128
	maxWaiting = 8192
)

var (
	// ErrMissing means that Redis does not have the sale, or not all of it yet.
	ErrMissing = errors.New("the sale is not in Redis")
	// ErrFenced means that the sale in Redis has moved on to another epoch or revision.
	ErrFenced = errors.New("the sale in Redis has moved on")
)

// Stock gives access to all sales.
type Stock struct {
	Redis   *redisconn.Conn
	sales   *lru.Cache[string, *Sale]
	journal Journal

	erasureKey atomic.Pointer[sale.ErasureKey]
}

// New makes no call to Redis.
func New(st *redisconn.Conn) *Stock {
	sales, _ := lru.New[string, *Sale](2 * sale.MaxSales)
	return &Stock{Redis: st, sales: sales, journal: noJournal{}}
}

// Sale is one sale's keys and the lanes that lead to them. Each sale has its own breaker, since on a cluster
// its node can fail alone.
type Sale struct {
	id       string
	stock    *Stock
	conn     *redisconn.Conn
	keys     redisconn.SaleKeys
	keyList  []string
	withRoom []string // keyList, and those keys of the sale's room that a purchase or a change of terms needs
	breaker  *redisconn.Breaker
	buying   *batch.Lane[Purchase]
	querying *batch.Lane[query]
	// entering changes a raffle's entries and reading only reads them, so that no read waits for a commit.
	entering, reading *batch.Lane[EntryRequest]
	seen              watermark
}

// Sale returns the handle for an id, whether or not Redis has such a sale.
func (s *Stock) Sale(id string) *Sale {
	if known, ok := s.sales.Get(id); ok {
		return known
	}
	keys := s.Redis.Keys.Sale(id)
	fresh := &Sale{id: id, stock: s, conn: s.Redis, keys: keys, keyList: keys.All(), breaker: s.Redis.NewBreaker("sale", s.Redis.Settings.Timeout)}
	room := s.Redis.Keys.Room(id)
	fresh.withRoom = append(keys.All(), room.State, room.Holders, room.Deadlines, room.Offers)
	fresh.buying = batch.NewLane(maxBatch, maxWaiting, fresh.purchaseAll)
	fresh.buying.MaxDelay = s.Redis.Settings.Timeout / 2
	fresh.querying = batch.NewLane(maxBatch, maxWaiting, fresh.findAll)
	fresh.entering, fresh.reading = batch.NewLane(maxEntryBatch, maxWaiting, fresh.enterAll), batch.NewLane(maxBatch, maxWaiting, fresh.enterAll)
	fresh.entering.MaxDelay = EntryPatience
	if known, raced, _ := s.sales.PeekOrAdd(id, fresh); raced {
		return known
	}
	return fresh
}

// IDs lists the live sales.
func (s *Stock) IDs(ctx context.Context) ([]string, error) {
	ctx, cancel := s.Redis.Within(ctx)
	defer cancel()
	return s.Redis.Client.SMembers(ctx, s.Redis.Keys.Sales()).Result()
}

// WithRooms lists the live sales that have a room, or had one.
func (s *Stock) WithRooms(ctx context.Context) ([]string, error) {
	ctx, cancel := s.Redis.Within(ctx)
	defer cancel()
	return s.Redis.Client.SMembers(ctx, s.Redis.Keys.SaleRooms()).Result()
}

// Count is the number of live sales.
func (s *Stock) Count(ctx context.Context) (int64, error) {
	ctx, cancel := s.Redis.Within(ctx)
	defer cancel()
	return s.Redis.Client.SCard(ctx, s.Redis.Keys.Sales()).Result()
}

// List makes sales known to all gateways, in one step.
func (s *Stock) List(ctx context.Context, ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	ctx, cancel := s.Redis.Within(ctx)
	defer cancel()
	return s.Redis.Client.SAdd(ctx, s.Redis.Keys.Sales(), ids).Err()
}

// ListRooms lets operators find the sales with a room, without reading all.
func (s *Stock) ListRooms(ctx context.Context, ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	ctx, cancel := s.Redis.Within(ctx)
	defer cancel()
	return s.Redis.Client.SAdd(ctx, s.Redis.Keys.SaleRooms(), ids).Err()
}

// Claimed reports whether a worker has been at this Redis since it was last empty.
func (s *Stock) Claimed(ctx context.Context) (bool, error) {
	ctx, cancel := s.Redis.Within(ctx)
	defer cancel()
	found, err := s.Redis.Client.Exists(ctx, s.Redis.Keys.Database()).Result()
	return found == 1, err
}

// Unlist undoes List.
func (s *Stock) Unlist(ctx context.Context, id string) error {
	ctx, cancel := s.Redis.Within(ctx)
	defer cancel()
	return errors.Join(s.Redis.Client.SRem(ctx, s.Redis.Keys.SaleRooms(), id).Err(), s.Redis.Client.SRem(ctx, s.Redis.Keys.Sales(), id).Err())
}

// Discard removes a sale and all its keys. It fails only if they stay, since the worker's sweep unlists a sale without any.
func (s *Stock) Discard(ctx context.Context, id string) error {
	keys := s.Redis.Keys
	unlinkCtx, cancel := s.Redis.Within(ctx)
	defer cancel()
	if err := s.Redis.Client.Unlink(unlinkCtx, slices.Concat(keys.Sale(id).All(), keys.Sale(id).OfRaffle(), keys.Room(id).All(), []string{keys.SaleTally(id)})...).Err(); err != nil {
		return err
	}
	_ = s.Unlist(ctx, id)
	return nil
}

// Claim records that this Redis belongs to a database, unless it belongs to one already. It returns the owner.
func (s *Stock) Claim(ctx context.Context, databaseID string) (string, error) {
	ctx, cancel := s.Redis.Within(ctx)
	defer cancel()
	key := s.Redis.Keys.Database()
	owner, err := s.Redis.Client.Get(ctx, key).Result()
	if !errors.Is(err, redis.Nil) {
		return owner, err
	}
	if err := s.Redis.Client.SetNX(ctx, key, databaseID, 0).Err(); err != nil {
		return "", fmt.Errorf("record the database in Redis: %w", err)
	}
	return s.Redis.Client.Get(ctx, key).Result()
}

// watermark is the furthest point that Redis has acknowledged to this process. A Redis that is later found
// behind it has forgotten orders.
type watermark struct {
	mu         sync.Mutex
	epoch, won int64
}

func (w *watermark) raise(epoch, won int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if epoch > w.epoch || epoch == w.epoch && won > w.won {
		w.epoch, w.won = epoch, won
	}
}

func (w *watermark) read() (epoch, won int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.epoch, w.won
}
