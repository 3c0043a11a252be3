// Package limit counts requests: against rates, in this process or in Redis, and against caps on concurrency.
package limit

import (
	"fmt"
	"hash/maphash"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"flashgate/internal/redisconn"
	"flashgate/rules"
)

// Limiters hold all counts of one process. A Limit or a Cap is only a view of them, so making one again
// resets nothing.
type Limiters struct {
	table   table
	slots   [slotShards]slotShard
	seed    maphash.Seed
	now     func() micros
	waiters atomic.Int64
	redis   *router // nil when all limits are local
}

// New makes the limiters of a process. With no store or the embedded one, all limits are local.
func New(st *redisconn.Conn) *Limiters {
	began := time.Now()
	ls := &Limiters{seed: maphash.MakeSeed(), now: func() micros { return time.Since(began).Microseconds() }}
	if st != nil && !st.Embedded {
		ls.redis = newRouter(st, ls)
	}
	return ls
}

// fingerprint stands for one key of one limit. The seed is secret, so nobody can aim at another's entry.
func (ls *Limiters) fingerprint(id uint64, key rules.Key) uint64 {
	return maphash.Bytes(ls.seed, key[:]) ^ id
}

// Verdict is a limit's answer to one request.
type Verdict struct {
	Refused   bool
	Remaining int64         // turns left now
	Reset     time.Duration // if refused, until a retry can pass; else until the whole quota is back
	Wait      time.Duration // from the request until its turn
	// Outage is why Redis did not decide. Uncounted then says that on_outage did, rather than a local count.
	Outage    error
	Uncounted bool
}

func refusal(lifts time.Duration) Verdict {
	return Verdict{Refused: true, Reset: max(lifts, time.Microsecond)}
}

// Limit is one rate.
type Limit struct {
	limiters *Limiters
	meter    meter
	maxWait  micros
	shadow   bool
	onOutage rules.Outage
	// The table has two entries for a key: its local count, and when Redis said that its next turn comes.
	countID, memoryID uint64
	script            *script // nil for a local limit
	prefix            string
}

// Limit gives the rate of a rule. Its counts belong to the rule's name, key, rate, burst and algorithm.
func (ls *Limiters) Limit(rule *rules.Rule) *Limit {
	terms := fmt.Sprint(rule.Key, rule.Rate, rule.Burst, rule.Algorithm)
	name := fmt.Sprintf("%s:%08x", rule.Name, uint32(xxhash.Sum64String(terms)))
	l := &Limit{
		limiters: ls,
		meter:    meter{algorithm: rule.Algorithm, count: rule.Rate.Count, burst: rule.Burst, period: rule.Rate.Per.Microseconds()},
		maxWait:  rule.MaxWait.Microseconds(), shadow: rule.Shadow, onOutage: rule.OnOutage,
		countID: maphash.String(ls.seed, "count "+name), memoryID: maphash.String(ls.seed, "memory "+name),
	}
	if ls.redis != nil && rule.Scope == rules.Shared {
		l.script, l.prefix = scripts[rule.Algorithm], ls.redis.conn.Keys.LimitPrefix(name)
	}
	return l
}

// Peek refuses if memory alone shows that Take would. It counts nothing.
func (l *Limit) Peek(keys ...rules.Key) Verdict {
	now := l.limiters.now()
	for _, key := range keys {
		if next := l.knownNext(key, now); next > l.maxWait {
			return refusal(duration(next - l.maxWait))
		}
	}
	return Verdict{}
}

// Take counts a request under each key, up to the first that refuses, and waits for its turn if the rule
// lets it. It answers for the key with the least left. A request whose visitor leaves meanwhile is refused.
func (l *Limit) Take(waiter Waiter, keys ...rules.Key) Verdict {
	maxWait := l.maxWait
	if maxWait > 0 && !l.shadow {
		if l.limiters.enterWait() {
			defer l.limiters.leaveWait()
		} else {
			maxWait = 0
		}
	}
	var least Verdict
	var wait time.Duration
	for i, key := range keys {
		verdict := l.take(key, maxWait)
		if verdict.Refused {
			return verdict
		}
		if i == 0 || verdict.Remaining < least.Remaining {
			least = verdict
		}
		wait = max(wait, verdict.Wait)
	}
	if wait > 0 && !l.shadow {
		if waiter != nil {
			waiter.BeforeTurnWait()
		}
		if !await(waiter, nil, wait) {
			return refusal(wait)
		}
	}
	least.Wait = wait
	return least
}

func (l *Limit) take(key rules.Key, maxWait micros) Verdict {
	if l.script == nil {
		return l.takeLocally(key, maxWait)
	}
	if next := l.knownNext(key, l.limiters.now()); next > maxWait {
		return refusal(duration(next - maxWait))
	}
	verdict, err := l.limiters.redis.take(counter{limit: l, maxWait: maxWait, key: key})
	if err != nil {
		return l.duringOutage(key, maxWait, err)
	}
	return verdict
}

func (l *Limit) duringOutage(key rules.Key, maxWait micros, cause error) Verdict {
	verdict := Verdict{Refused: l.onOutage == rules.OutageDeny, Reset: time.Second, Uncounted: true}
	if l.onOutage == rules.OutageLocal {
		verdict = l.takeLocally(key, maxWait)
	}
	verdict.Outage = cause
	return verdict
}

func (l *Limit) takeLocally(key rules.Key, maxWait micros) Verdict {
	fingerprint, now := l.limiters.fingerprint(l.countID, key), l.limiters.now()
	shard := l.limiters.table.lock(fingerprint)
	defer shard.Unlock()
	e := shard.claim(fingerprint, now)
	verdict := l.meter.take(&e.state, now, maxWait)
	if !verdict.Refused {
		e.keepUntil(now + (verdict.Wait + verdict.Reset).Microseconds())
	}
	return verdict
}

// GiveBack returns a turn that Take has given. It is for a local token bucket.
func (l *Limit) GiveBack(key rules.Key) {
	fingerprint := l.limiters.fingerprint(l.countID, key)
	shard := l.limiters.table.lock(fingerprint)
	defer shard.Unlock()
	if e := shard.find(fingerprint); e != nil && e.state.taken > 0 {
		e.state.taken--
	}
}

// knownNext is how long key has to wait for its next turn, as far as this process knows.
func (l *Limit) knownNext(key rules.Key, now micros) micros {
	id := l.countID
	if l.script != nil {
		id = l.memoryID
	}
	fingerprint := l.limiters.fingerprint(id, key)
	shard := l.limiters.table.lock(fingerprint)
	defer shard.Unlock()
	switch e := shard.find(fingerprint); {
	case e == nil:
		return 0
	case l.script != nil:
		return e.state.start - now
	default:
		return l.meter.next(e.state, now)
	}
}

// remember notes when a shared key's next turn comes. Other gateways can only make that later, so refusing
// until then is exact.
func (l *Limit) remember(key rules.Key, turn, now micros) {
	fingerprint := l.limiters.fingerprint(l.memoryID, key)
	shard := l.limiters.table.lock(fingerprint)
	defer shard.Unlock()
	e := shard.claim(fingerprint, now)
	e.state.start = turn
	e.keepUntil(turn)
}
