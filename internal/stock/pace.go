package stock

import (
	"context"
	"time"

	"flashgate/rules"
)

var paceScript = script("pace")

// paceBurst is how much of the rate can be saved up. It covers the pauses between a worker's polls.
const paceBurst = 250 * time.Millisecond

// Pace grants up to wanted turns at one stage of the worker, under a rate that all workers share.
func (s *Stock) Pace(ctx context.Context, stage string, rate rules.Rate, wanted int64) (int64, error) {
	if rate.Off() || wanted == 0 {
		return wanted, nil
	}
	ctx, cancel := s.Redis.Within(ctx)
	defer cancel()
	interval := float64(rate.Per.Microseconds()) / float64(rate.Count)
	burst := 1 + float64(paceBurst.Microseconds())/interval
	return paceScript.Run(ctx, s.Redis.Client, []string{s.Redis.Keys.Pace(stage)}, interval, burst, wanted).Int64()
}
