package stock

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"flashgate/internal/redisconn"
	"flashgate/rules"
)

var paceScript = script("pace")

// paceBurst is how much of the rate can be saved up. It covers the pauses between a worker's polls.
const paceBurst = 250 * time.Millisecond

// Pace is the rate at one stage of the worker, which all workers share.
type Pace struct {
	conn              *redisconn.Conn
	key               string
	intervalUS, burst float64
	breaker           *redisconn.Breaker
	// own stands in while Redis cannot count, because it is away or out of memory. Each worker then has the whole rate.
	own *rate.Limiter
}

// Pace returns nil, which grants all turns, for a rate that is off.
func (s *Stock) Pace(stage string, limit rules.Rate) *Pace {
	if limit.Off() {
		return nil
	}
	interval := float64(limit.Per.Microseconds()) / float64(limit.Count)
	burst := 1 + float64(paceBurst.Microseconds())/interval
	return &Pace{
		conn: s.Redis, key: s.Redis.Keys.Pace(stage), intervalUS: interval, burst: burst,
		breaker: s.Redis.NewBreaker("pace", s.Redis.Settings.Timeout),
		own:     rate.NewLimiter(rate.Limit(float64(limit.Count)/limit.Per.Seconds()), int(burst)),
	}
}

// Take grants up to wanted turns.
func (p *Pace) Take(ctx context.Context, wanted int64) int64 {
	if p == nil || wanted == 0 {
		return wanted
	}
	if !p.breaker.Open() {
		ctx, cancel := p.conn.Within(ctx)
		defer cancel()
		granted, err := paceScript.Run(ctx, p.conn.Client, []string{p.key}, p.intervalUS, p.burst, wanted).Int64()
		if p.breaker.Report(p.key, err); err == nil {
			return granted
		}
	}
	now := time.Now()
	if granted := min(wanted, int64(p.own.TokensAt(now))); p.own.AllowN(now, int(granted)) {
		return granted
	}
	return 0
}
