package stats

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/zap"

	"flashgate/internal/metrics"
	"flashgate/internal/redisconn"
	"flashgate/internal/sale"
	"flashgate/lua"
)

const (
	period = time.Second
	// keep is how long a tally outlasts its last request.
	keep = sale.Retention
	// lastWords bounds the flush of a gateway that is stopping.
	lastWords = time.Second
)

var script = lua.Source("tally")

// Publisher adds one gateway's counts to the sums in Redis. Only one goroutine may use it.
type Publisher struct {
	conn  *redisconn.Conn
	field string
	stamp int64
	rules feed
	sales map[string]*feed // by id
}

// feed is what this gateway has told one hash.
type feed struct {
	counted map[*metrics.Tally]*[metrics.OutcomeCount]uint64
	// batch is the script's arguments. It is sent unchanged until Redis answers, and later counts wait behind it.
	batch []any
}

// NewPublisher publishes the store's own metrics.
func NewPublisher(s *redisconn.Conn) *Publisher {
	return &Publisher{conn: s, field: "@" + rand.Text(), sales: map[string]*feed{}}
}

// Run flushes every second, and once more when ctx ends.
func (p *Publisher) Run(ctx context.Context, log *zap.Logger) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if err := p.Flush(ctx); err != nil {
				log.Debug("the console's counts will reach Redis later", zap.Error(err))
			}
		case <-ctx.Done():
			last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWords)
			defer cancel()
			_ = p.Flush(last)
			return
		}
	}
}

// Flush sends what has changed in one pipeline, and nothing if nothing has.
func (p *Publisher) Flush(ctx context.Context) error {
	ctx, cancel := p.conn.Within(ctx)
	defer cancel()
	p.stamp = max(p.stamp+1, p.conn.Clock.Now().UnixMilli())
	pipeline := p.conn.Client.Pipeline()
	sent := map[*feed]redis.Cmder{}
	send := func(f *feed, key string) {
		if p.conn.Unroutable(ctx, key) == nil {
			// EVAL, since a pipeline does not recover from NOSCRIPT.
			sent[f] = pipeline.Eval(ctx, script, []string{key}, f.batch...)
		}
	}
	rules := map[string]*metrics.Tally{}
	for name, tally := range p.conn.Metrics.Rules.All() {
		rules[RuleKey(name, tally.Revision)+ruleSeparator] = tally
	}
	if p.fill(&p.rules, rules) {
		send(&p.rules, p.conn.Keys.RuleTally())
	}
	sales := p.conn.Metrics.Sales.Used()
	for id, tally := range sales {
		if p.sales[id] == nil {
			p.sales[id] = &feed{}
		}
		if f := p.sales[id]; (f.batch != nil || f.isBehind(tally)) && p.fill(f, map[string]*metrics.Tally{"": tally}) {
			send(f, p.conn.Keys.SaleTally(id))
		}
	}
	gone := map[string]redis.Cmder{}
	for id := range p.sales {
		// Such a sale has left Redis, as a rehearsal does at its end.
		if key := p.conn.Keys.SaleTally(id); sales[id] == nil && p.conn.Unroutable(ctx, key) == nil {
			gone[id] = pipeline.Del(ctx, key)
		}
	}
	_, err := pipeline.Exec(ctx)
	// What has failed stays for the next flush.
	for f, command := range sent {
		if command.Err() == nil {
			f.batch = nil
		}
	}
	for id, command := range gone {
		if command.Err() == nil {
			delete(p.sales, id)
		}
	}
	return err
}

// fill gives a feed its next batch unless it still has one, and reports whether there is one to send. The tallies are
// named by the prefix of their fields.
func (p *Publisher) fill(f *feed, tallies map[string]*metrics.Tally) bool {
	if f.batch == nil {
		if news := f.news(tallies); news != nil {
			f.batch = append([]any{p.field, p.stamp, keep.Milliseconds()}, news...)
		}
	}
	return f.batch != nil
}

func (f *feed) isBehind(tally *metrics.Tally) bool {
	counted := f.counted[tally]
	for outcome := range metrics.OutcomeCount {
		if now := tally.Value(outcome); now > 0 && (counted == nil || now > counted[outcome]) {
			return true
		}
	}
	return false
}

// news gives each field that has grown since the last call, and by how much.
func (f *feed) news(tallies map[string]*metrics.Tally) (pairs []any) {
	before := f.counted
	f.counted = make(map[*metrics.Tally]*[metrics.OutcomeCount]uint64, len(tallies))
	for prefix, tally := range tallies {
		counted := before[tally]
		if counted == nil {
			counted = new([metrics.OutcomeCount]uint64)
		}
		f.counted[tally] = counted
		for outcome := range metrics.OutcomeCount {
			if now := tally.Value(outcome); now > counted[outcome] {
				pairs = append(pairs, prefix+outcome.String(), now-counted[outcome])
				counted[outcome] = now
			}
		}
	}
	return pairs
}
