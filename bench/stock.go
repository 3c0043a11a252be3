package main

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"flashgate/internal/metrics"
	"flashgate/internal/redisconn"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
	"flashgate/internal/testkit"
)

const (
	contestedUnits = 5_000
	contestants    = 10_000
	// tries is how often a buyer goes for a contested key before giving up.
	tries = 5
)

// way tries to take one unit for a buyer.
type way func(ctx context.Context, buyer int) (bought bool, err error)

// takeStock calls Redis directly, with no HTTP. Redis has the server's core. With WATCH or the lock, a buyer tries five
// times, with random pauses that double. One who gives up while units are left is wrongly refused.
func takeStock(l *lab) {
	server := testkit.StartRedis(l)
	l.must(pin(server.PID(), l.serverCore))
	st := l.openStore(server)

	l.contest("Read, then decrement", readThenDecrement(l.counter(st, "plain")))
	l.contest("WATCH and MULTI", watchAndMulti(l.counter(st, "watched")))
	l.contest("A Redis lock", underLock(l.counter(st, "locked")))
	l.contest("flashgate's script", l.byScript(st))
}

func (l *lab) openStore(server *testkit.Redis) *redisconn.Conn {
	st, err := redisconn.Open(server.Settings(), metrics.New(), zap.NewNop())
	l.must(err)
	l.Cleanup(st.Close)
	return st
}

func purchaseOf(saleID string, buyer int) *stock.Purchase {
	purchase := &stock.Purchase{Quantity: 1}
	if !signer.Verify(saleID, tokenOf(saleID, buyer), &purchase.Claims) {
		panic("a new token does not verify")
	}
	return purchase
}

// contest lets twice as many buyers as there are units race, as many at once as wrk has connections.
func (l *lab) contest(name string, take way) {
	var next, sold, wronglyRefused, lastSale atomic.Int64
	var racers errgroup.Group
	began := time.Now()
	for range connections {
		racers.Go(func() error {
			for buyer := next.Add(1); buyer <= contestants; buyer = next.Add(1) {
				switch bought, err := take(context.Background(), int(buyer)); {
				case err != nil:
					return err
				case bought:
					sold.Add(1)
					lastSale.Store(int64(time.Since(began)))
				// Units were left for certain, even if every racer's purchase under way succeeds.
				case sold.Load()+connections <= contestedUnits:
					wronglyRefused.Add(1)
				}
			}
			return nil
		})
	}
	l.must(racers.Wait())
	l.report.ways = append(l.report.ways, []string{
		name, rounded(float64(sold.Load()) / time.Duration(lastSale.Load()).Seconds()),
		grouped(int(max(0, sold.Load()-contestedUnits))), grouped(int(wronglyRefused.Load())),
	})
}

// counter holds the units that are left.
type counter struct {
	client redis.UniversalClient
	key    string
}

func (l *lab) counter(st *redisconn.Conn, key string) counter {
	l.must(st.Client.Set(context.Background(), key, contestedUnits, 0).Err())
	return counter{st.Client, key}
}

func readThenDecrement(s counter) way {
	return func(ctx context.Context, _ int) (bool, error) {
		left, err := s.client.Get(ctx, s.key).Int()
		if err != nil || left <= 0 {
			return false, err
		}
		return true, s.client.Decr(ctx, s.key).Err()
	}
}

func watchAndMulti(s counter) way {
	return retrying(func(ctx context.Context, _ int) (bought bool, err error) {
		err = s.client.Watch(ctx, func(tx *redis.Tx) error {
			left, err := tx.Get(ctx, s.key).Int()
			if bought = err == nil && left > 0; bought {
				_, err = tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.Decr(ctx, s.key).Err() })
			}
			return err
		}, s.key)
		if errors.Is(err, redis.TxFailedErr) {
			return false, errContested
		}
		return bought, err
	})
}

var unlock = redis.NewScript(`return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) or 0`)

func underLock(s counter) way {
	lock, take := s.key+":lock", readThenDecrement(s)
	return retrying(func(ctx context.Context, buyer int) (bool, error) {
		owner := strconv.Itoa(buyer)
		if locked, err := s.client.SetNX(ctx, lock, owner, 10*time.Second).Result(); !locked {
			return false, cmp.Or(err, errContested)
		}
		bought, err := take(ctx, buyer)
		return bought, errors.Join(err, unlock.Run(ctx, s.client, []string{lock}, owner).Err())
	})
}

var errContested = errors.New("another buyer came between")

// retrying pauses at random, up to 2 ms at first and twice as long each time.
func retrying(attempt way) way {
	return func(ctx context.Context, buyer int) (bool, error) {
		for try := range tries {
			if try > 0 {
				time.Sleep(rand.N(time.Millisecond << try))
			}
			if bought, err := attempt(ctx, buyer); !errors.Is(err, errContested) {
				return bought, err
			}
		}
		return false, nil
	}
}

// byScript also checks the window and the buyer's allowance, and queues the order.
func (l *lab) byScript(st *redisconn.Conn) way {
	const id = "scripted"
	ctx, contested := context.Background(), stock.New(st).Sale(id)
	l.must(contested.Begin(ctx, 1))
	l.must(contested.Revise(ctx, stock.Revision{Epoch: 1, Number: 1, Terms: sale.Terms{
		ID: id, Price: "199.00", Currency: "CNY", Variants: []sale.Variant{{Stock: contestedUnits}}, PerBuyer: 1,
		StartsAt: time.Now().Add(-time.Hour), EndsAt: time.Now().Add(time.Hour), MaxQueued: sale.DefaultMaxQueued,
	}}))
	purchases := make([]*stock.Purchase, contestants+1)
	for buyer := range purchases {
		purchases[buyer] = purchaseOf(id, buyer)
	}
	return func(_ context.Context, buyer int) (bool, error) {
		err := contested.Purchase(purchases[buyer])
		return purchases[buyer].Outcome == stock.Accepted, err
	}
}
