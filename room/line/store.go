package line

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/redisconn"
	"flashgate/room"
)

// ErrNoSale means that Redis does not have the room's sale at present.
var ErrNoSale = errors.New("the room's sale is not in Redis")

// store is one room's keys in Redis.
type store struct {
	conn    *redisconn.Conn
	keys    redisconn.RoomKeys
	keyList []string
	scripts *scripts
}

func newStore(conn *redisconn.Conn, id string) store {
	keys, sale := conn.Keys.Room(id), conn.Keys.Sale(id)
	return store{conn: conn, keys: keys, keyList: append(keys.All(), sale.State, sale.Buyers), scripts: roomScripts}
}

// cursor is how far a caller has followed the room. A Redis that is found behind it has forgotten something.
type cursor struct {
	era, taken, logged int64
	applied            int64 // events; noEvents if the caller wants none
}

const noEvents = -1

// run calls a script with the arguments that all of them take, and then its own.
func (s *store) run(ctx context.Context, script *redis.Script, settings *room.Settings, seen cursor, own ...any) (*answer, error) {
	kind, drawAt := "shop", int64(0)
	if settings.OfSale {
		kind = "sale"
	}
	if !settings.DrawAt.IsZero() {
		drawAt = settings.DrawAt.UnixMilli()
	}
	args := append([]any{
		kind, settings.Capacity, settings.Rate.Count, settings.Rate.Per.Milliseconds(), settings.Stay.Milliseconds(),
		settings.Grace.Milliseconds(), drawAt, evenSeed + rand.Text(), seen.era, seen.taken, seen.logged, seen.applied,
	}, own...)
	ctx, cancel := s.conn.Within(ctx)
	defer cancel()
	values, err := script.Run(ctx, s.conn.Client, s.keyList, args...).Slice()
	if err != nil {
		return nil, err
	}
	return parseAnswer(values)
}

// call runs a script behind the breaker, and brings the line up to date with its answer.
func (l *Line) call(operation string, script *redis.Script, own ...any) (*answer, error) {
	l.mu.Lock()
	seen := l.cursor()
	l.mu.Unlock()
	return l.callAt(seen, operation, script, own...)
}

// callAt is call for arguments that hold only in the cursor's era. The context is not a request's own, since other visitors
// are in the same batch.
func (l *Line) callAt(seen cursor, operation string, script *redis.Script, own ...any) (*answer, error) {
	if l.breaker.Open() {
		return nil, redisconn.ErrBreakerOpen
	}
	turn, began := l.calls.Add(1), time.Now()
	answer, err := l.run(context.Background(), script, l.Settings(), seen, own...)
	l.conn.Metrics.RedisSeconds.WithLabelValues(operation).Observe(time.Since(began).Seconds())
	if !errors.Is(err, ErrNoSale) {
		l.breaker.Report(l.keys.State, err)
	}
	if err != nil {
		return nil, err
	}
	answer.turn = turn
	l.mu.Lock()
	defer l.mu.Unlock()
	// Only a sync may follow Redis into another era, since the gateway must first give back what it knows.
	if answer.era != l.view.era && l.view.era != 0 || answer.era != seen.era && seen.era != 0 {
		return nil, otherEra(answer.era)
	}
	l.apply(answer)
	return answer, nil
}

// callForVisitors is call for a script that visitors wait for. It gives a Redis that has lost the room time to get it back.
func (l *Line) callForVisitors(operation string, script *redis.Script, own ...any) (*answer, error) {
	answer, err := l.call(operation, script, own...)
	if errors.As(err, new(otherEra)) && l.Sync() == nil {
		return l.call(operation, script, own...)
	}
	return answer, err
}
