package stock

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/sale"
)

var (
	statusScript = script("status")
	checkScript  = script("check")
)

var stampFields = []string{
	"epoch", "revision", "won", "returns", "stored", "expires_at", "ended", "stopped", "checked", "relayed",
	"moved", "server", "version", "seen_epoch", "needs", "phase", "seed_hash", "releases",
}

func parseStamp(values []any) sale.Stamp {
	return sale.Stamp{
		Epoch: number(values[0]), Revision: number(values[1]), Won: number(values[2]), Returns: number(values[3]),
		Stored: number(values[4]), ExpiresAt: number(values[5]), Ended: number(values[6]) == 1, Stopped: sale.Cause(text(values[7])),
		Checked: number(values[8]), Relayed: number(values[9]), Moved: number(values[10]) == 1, Server: text(values[11]),
		Version: number(values[12]), SeenEpoch: number(values[13]), Needs: text(values[14]),
		Phase: sale.Phase(text(values[15])), SeedHash: text(values[16]), Releases: number(values[17]),
	}
}

// Stamps reads the stamps of many sales in one round trip. A sale whose node did not answer is left out;
// one that Redis lacks has the zero stamp.
func (s *Stock) Stamps(ctx context.Context, ids []string) (map[string]sale.Stamp, error) {
	return forEachSale(ctx, s, ids,
		func(ctx context.Context, pipe redis.Pipeliner, of *Sale) *redis.SliceCmd {
			return pipe.HMGet(ctx, of.keys.State, stampFields...)
		},
		func(answer *redis.SliceCmd) sale.Stamp { return parseStamp(answer.Val()) })
}

func forEachSale[C redis.Cmder, V any](
	ctx context.Context, s *Stock, ids []string, ask func(context.Context, redis.Pipeliner, *Sale) C, read func(C) V,
) (map[string]V, error) {
	ctx, cancel := s.Redis.Within(ctx)
	defer cancel()
	pipe := s.Redis.Client.Pipeline()
	answers := make(map[string]C, len(ids))
	var unroutable error
	for _, id := range ids {
		of := s.Sale(id)
		if err := s.Redis.Unroutable(ctx, of.keys.State); err != nil {
			unroutable = err
		} else {
			answers[id] = ask(ctx, pipe, of)
		}
	}
	_, err := pipe.Exec(ctx)
	values := make(map[string]V, len(answers))
	for id, answer := range answers {
		if answer.Err() == nil {
			values[id] = read(answer)
		}
	}
	return values, cmp.Or(err, unroutable)
}

// Stamp reads the sale's stamp.
func (s *Sale) Stamp(ctx context.Context) (sale.Stamp, error) { return s.stamp(ctx, masterOnly) }

// Check is Stamp, after stopping the sale if it has moved to another server. It also returns the id of the server that
// answered. It does not wait for a Redis that is known to be away.
func (s *Sale) Check(ctx context.Context) (_ sale.Stamp, server string, _ error) {
	fields := make([]any, len(stampFields))
	for i, name := range stampFields {
		fields[i] = name
	}
	result, err := s.runGuarded(ctx, masterOnly, checkScript, fields...)
	if err != nil {
		return sale.Stamp{}, "", err
	}
	values, err := result.Slice()
	if err != nil {
		return sale.Stamp{}, "", err
	}
	return parseStamp(values), text(values[len(stampFields)]), nil
}

// ReplicatedStamp returns a stamp only once redis.wait_replicas replicas have all that it reports.
func (s *Sale) ReplicatedStamp(ctx context.Context) (sale.Stamp, error) {
	return s.stamp(ctx, replicated)
}

func (s *Sale) stamp(ctx context.Context, need durability) (sale.Stamp, error) {
	answer, err := call(ctx, s, need, func(ctx context.Context, to redis.Cmdable) *redis.SliceCmd {
		return to.HMGet(ctx, s.keys.State, stampFields...)
	})
	if err != nil {
		return sale.Stamp{}, err
	}
	return parseStamp(answer.Val()), nil
}

// Status reads the whole status, or fails with ErrMissing.
func (s *Sale) Status(ctx context.Context) (*sale.Status, error) {
	result, err := s.run(ctx, masterOnly, statusScript)
	if err != nil {
		return nil, err
	}
	pairs, err := result.StringSlice()
	if err != nil {
		return nil, err
	}
	fields := make(map[string]string, len(pairs)/2)
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		fields[pairs[0]] = pairs[1]
	}
	stamp := make([]any, len(stampFields))
	for i, name := range stampFields {
		stamp[i] = fields[name]
	}
	status := &sale.Status{
		Stamp: parseStamp(stamp), Paused: fields["paused"] == "1",
		Queued: number(fields["queued"]), Backlog: number(fields["backlog"]), Unreadable: number(fields["unreadable"]),
	}
	if !status.Ready() {
		return nil, ErrMissing
	}
	if problem := status.Unsupported(); problem != nil {
		return nil, problem
	}
	if err := json.Unmarshal([]byte(fields["terms"]), &status.Terms); err != nil || len(status.Terms.Variants) == 0 {
		return nil, fmt.Errorf("the terms of sale %s in Redis are malformed", s.id)
	}
	for _, variant := range status.Terms.Variants {
		status.Stocks = append(status.Stocks, sale.VariantStock{
			Total:     number(fields["total:"+variant.ID]),
			Remaining: number(fields["remaining:"+variant.ID]),
			Round:     number(fields["round:"+variant.ID]),
			Released:  fields["released:"+variant.ID] == "1",
		})
	}
	if s.conn.Settings.WaitReplicas == 0 {
		// With replicas to wait for, an order that a reader sees may not have been acknowledged to anyone.
		s.seen.raise(status.Epoch, status.Won)
	}
	return status, nil
}

// Winners lists the ids of the orders numbered after+1 to after+count.
func (s *Sale) Winners(ctx context.Context, after, count int64) ([]string, error) {
	ctx, cancel := s.conn.Within(ctx)
	defer cancel()
	return s.conn.Client.LRange(ctx, s.keys.Winners, after, after+count-1).Result()
}

// Follow calls changed with the id of each sale that a script announces, until ctx ends. Announcements made while
// the connection is down are lost, so callers poll as well.
func (s *Stock) Follow(ctx context.Context, changed func(id string)) {
	s.subscribe(ctx, s.Redis.Keys.Changes(), changed)
}

// FollowArrivals is Follow for the sales whose backlog begins.
func (s *Stock) FollowArrivals(ctx context.Context, arrived func(id string)) {
	s.subscribe(ctx, s.Redis.Keys.Arrivals(), arrived)
}

func (s *Stock) subscribe(ctx context.Context, channel string, heard func(id string)) {
	subscription := s.Redis.Client.Subscribe(ctx, channel)
	defer context.AfterFunc(ctx, func() { _ = subscription.Close() })()
	for message := range subscription.Channel() {
		heard(message.Payload)
	}
}
