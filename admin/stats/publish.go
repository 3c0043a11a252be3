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
	feeds map[string]*feed // by key
}

// feed is what this gateway has told one hash.
type feed struct {
	counted map[*metrics.Tally]*[metrics.OutcomeCount]uint64
	// batch is the script's arguments. It is sent unchanged until Redis answers, and later counts wait behind it.
	batch []any
}

// NewPublisher publishes the store's own metrics.
func NewPublisher(s *redisconn.Conn) *Publisher {
	return &Publisher{conn: s, field: "@" + rand.Text(), feeds: map[string]*feed{}}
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
	sources := p.sources()
	pipeline := p.conn.Client.Pipeline()
	sent := map[string]redis.Cmder{}
	for key, tallies := range sources {
		if p.feeds[key] == nil {
			p.feeds[key] = &feed{}
		}
		f := p.feeds[key]
		if f.batch == nil {
			if news := f.news(tallies); news != nil {
				f.batch = append([]any{p.field, p.stamp, keep.Milliseconds()}, news...)
			}
		}
		if f.batch != nil {
			// EVAL, since a pipeline does not recover from NOSCRIPT.
			sent[key] = pipeline.Eval(ctx, script, []string{key}, f.batch...)
		}
	}
	for key := range p.feeds {
		if sources[key] == nil { // the sale has left Redis, as a rehearsal does at its end
			sent[key] = pipeline.Del(ctx, key)
		}
	}
	_, err := pipeline.Exec(ctx)
	for key, command := range sent {
		switch {
		case command.Err() != nil: // stays for the next flush
		case sources[key] == nil:
			delete(p.feeds, key)
		default:
			p.feeds[key].batch = nil
		}
	}
	return err
}

// sources lists, by key, the tallies that feed each hash, by the prefix of their fields.
func (p *Publisher) sources() map[string]map[string]*metrics.Tally {
	rules := map[string]*metrics.Tally{}
	for name, tally := range p.conn.Metrics.Rules.All() {
		rules[RuleKey(name, tally.Revision)+ruleSeparator] = tally
	}
	sources := map[string]map[string]*metrics.Tally{p.conn.Keys.RuleTally(): rules}
	for id, tally := range p.conn.Metrics.Sales.All() {
		sources[p.conn.Keys.SaleTally(id)] = map[string]*metrics.Tally{"": tally}
	}
	return sources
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
