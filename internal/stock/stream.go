package stock

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/sale"
)

const (
	group = "workers"
	// entryFormat is the name of an entry's one field, whose value is "epoch number order_id record".
	entryFormat = "v1"
)

var (
	groupScript    = script("group")
	setAsideScript = script("set_aside")
)

// Batch is a run of stream entries of one epoch that a consumer holds.
type Batch struct {
	Epoch         int64
	HighestNumber int64
	Orders        []sale.Order
	// Unreadable lists the ids of entries that hold no order; they are not acknowledged with the rest.
	Unreadable []string

	entries []string
}

// Empty reports whether there was nothing to take.
func (b Batch) Empty() bool { return len(b.Orders) == 0 && len(b.Unreadable) == 0 }

// Split cuts a batch after that many orders, so that a part can be stored alone.
func (b Batch) Split(at int) (first, rest Batch) {
	entries := min(at, len(b.entries)) // lost orders have none
	return Batch{Epoch: b.Epoch, HighestNumber: b.HighestNumber, Orders: b.Orders[:at], entries: b.entries[:entries]},
		Batch{Epoch: b.Epoch, HighestNumber: b.HighestNumber, Orders: b.Orders[at:], entries: b.entries[entries:]}
}

// Backlogs reads the stream lengths of many sales in one round trip.
func (s *Stock) Backlogs(ctx context.Context, ids []string) (map[string]int64, error) {
	return forEachSale(ctx, s, ids,
		func(ctx context.Context, pipe redis.Pipeliner, of *Sale) *redis.IntCmd {
			return pipe.XLen(ctx, of.keys.Stream)
		},
		(*redis.IntCmd).Val)
}

// OldestEntry tells when the oldest entry was added; zero for an empty stream.
func (s *Sale) OldestEntry(ctx context.Context) (time.Time, error) {
	ctx, cancel := s.conn.Within(ctx)
	defer cancel()
	entries, err := s.conn.Client.XRangeN(ctx, s.keys.Stream, "-", "+", 1).Result()
	if err != nil || len(entries) == 0 {
		return time.Time{}, err
	}
	millis, _, _ := strings.Cut(entries[0].ID, "-")
	return fromMillis(number(millis)), nil
}

// Take hands a consumer up to count entries that no other has had. It waits for the replicas, so that the
// database never holds an order that a failover could take from Redis.
func (s *Sale) Take(ctx context.Context, consumer string, count int64) (Batch, error) {
	answer, err := call(ctx, s, replicated, func(ctx context.Context, to redis.Cmdable) *redis.XStreamSliceCmd {
		return to.XReadGroup(ctx, &redis.XReadGroupArgs{
			Group: group, Consumer: consumer, Streams: []string{s.keys.Stream, ">"}, Count: count, Block: -1,
		})
	})
	if err != nil || len(answer.Val()) == 0 {
		return Batch{}, s.ignoreEmpty(ctx, err)
	}
	return readBatch(answer.Val()[0].Messages), nil
}

// Reclaim hands a consumer up to count entries that another took at least idle ago and never acknowledged.
func (s *Sale) Reclaim(ctx context.Context, consumer string, idle time.Duration, count int64) (Batch, error) {
	answer, err := call(ctx, s, replicated, func(ctx context.Context, to redis.Cmdable) *redis.XAutoClaimCmd {
		return to.XAutoClaim(ctx, &redis.XAutoClaimArgs{
			Stream: s.keys.Stream, Group: group, Consumer: consumer, MinIdle: idle, Start: "0", Count: count,
		})
	})
	if err != nil {
		return Batch{}, s.ignoreEmpty(ctx, err)
	}
	messages, _ := answer.Val()
	return readBatch(messages), nil
}

// ignoreEmpty clears the errors that only mean "nothing yet". The group is made here, on first need, so that a
// stream which Redis lost and a purchase made again is still read.
func (s *Sale) ignoreEmpty(ctx context.Context, err error) error {
	if errors.Is(err, redis.Nil) {
		return nil
	}
	if !redis.HasErrorPrefix(err, "NOGROUP") {
		return err
	}
	return s.change(ctx, masterOnly, groupScript, group)
}

// EachEntry shows visit the whole stream, count entries at a time, without taking any.
func (s *Sale) EachEntry(ctx context.Context, count int64, visit func(Batch) error) error {
	for from := "-"; ; {
		answer, err := call(ctx, s, masterOnly, func(ctx context.Context, to redis.Cmdable) *redis.XMessageSliceCmd {
			return to.XRangeN(ctx, s.keys.Stream, from, "+", count)
		})
		if err != nil || len(answer.Val()) == 0 {
			return err
		}
		messages := answer.Val()
		if err := visit(readBatch(messages)); err != nil {
			return err
		}
		from = "(" + messages[len(messages)-1].ID
	}
}

// SetAside moves an unreadable entry out of the stream.
func (s *Sale) SetAside(ctx context.Context, entry string) error {
	return s.change(ctx, masterOnly, setAsideScript, group, entry)
}

func readBatch(messages []redis.XMessage) (batch Batch) {
	for _, message := range messages {
		epoch, orderNumber, order, ok := parseEntry(text(message.Values[entryFormat]))
		if !ok || batch.Epoch != 0 && epoch != batch.Epoch {
			batch.Unreadable = append(batch.Unreadable, message.ID)
			continue
		}
		batch.Epoch, batch.HighestNumber = epoch, max(batch.HighestNumber, orderNumber)
		batch.Orders = append(batch.Orders, order)
		batch.entries = append(batch.entries, message.ID)
	}
	return batch
}

func parseEntry(entry string) (epoch, orderNumber int64, order sale.Order, ok bool) {
	fields := strings.SplitN(entry, " ", 4)
	if len(fields) != 4 {
		return 0, 0, order, false
	}
	epoch, epochErr := strconv.ParseInt(fields[0], 10, 64)
	orderNumber, numberErr := strconv.ParseInt(fields[1], 10, 64)
	record, recordErr := parseRecord(fields[2], fields[3])
	return epoch, orderNumber, record.Order, errors.Join(epochErr, numberErr, recordErr) == nil && epoch > 0
}
