package line

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/zap"

	"flashgate/room"
	"flashgate/tier"
)

const (
	// comeBack is how long a line waits for its places after a loss. It is one and a half of the longest polls.
	comeBack = 30 * time.Second
	// A page of either blocks Redis for a few milliseconds.
	bitsPerPage, passesPerPage = 2000, 200
)

// What recall.lua says to do next.
const (
	recallAgain = iota
	recallDone
	recallRefill
)

// errRestoring means that another gateway is giving the room back, or that Redis has changed again meanwhile.
var errRestoring = errors.New("the room is being given back to Redis")

// otherEra is Redis's answer to a gateway that has yet to give back what it knows.
type otherEra int64

func (otherEra) Error() string { return "Redis has begun another era of the room" }

// restorer gives one memory back to Redis.
type restorer struct {
	*Line
	*memory
	era int64 // in which Redis is
}

// restore gives Redis what it lacks, and then follows its era.
func (l *Line) restore(ctx context.Context, era otherEra) error {
	l.mu.Lock()
	r := restorer{Line: l, memory: l.recollect(), era: int64(era)}
	l.mu.Unlock()
	answer, err := r.recall(ctx, "begin")
	if err == nil && number(answer.result[0]) == recallRefill {
		r.era = answer.era
		if err = r.refill(ctx, wantedIn(answer)); err == nil {
			answer, err = r.recall(ctx, "finish")
		}
	}
	if err != nil {
		return err
	}
	switch {
	case answer.epoch != r.Figures["epoch"]:
		l.log.Warn("Redis has a newer line for the room than this gateway remembers; that one counts")
	case answer.lostAt > r.Figures["lost_at"] && !l.conn.Embedded:
		l.conn.Metrics.RoomLosses.Inc()
		l.log.Warn("Redis had lost the room's line, and has been given it back", zap.Int("passes", len(r.Passes)), zap.Bool("had_line", r.HadLine))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.apply(answer)
	return nil
}

func (r *restorer) recall(ctx context.Context, step string) (*answer, error) {
	wait := min(comeBack, r.Settings().Grace)
	args := []any{r.gateway, step, r.era, r.Seed, r.Message, r.Losses}
	for name, value := range r.Figures {
		if name != "last_pass" {
			args = append(args, name, value)
		}
	}
	args = append(args, "last_pass", r.LastPass, "applied", r.Applied, "had_line", flag(r.HadLine), "wait_ms", wait.Milliseconds(), "own_file", r.OwnFile)
	return r.send(ctx, r.scripts.recall, args)
}

func (r *restorer) send(ctx context.Context, script *redis.Script, args []any) (*answer, error) {
	answer, err := r.run(ctx, script, r.Settings(), cursor{applied: noEvents}, args...)
	if err == nil && (len(answer.result) == 0 || number(answer.result[0]) == recallAgain) {
		err = errRestoring
	}
	return answer, err
}

// wanted is what Redis lacks: the passes, the marks of places, and what its draw went by. Numbers above highest are void.
type wanted struct {
	passes, marks, late bool
	highest             int64
}

func wantedIn(a *answer) wanted {
	return wanted{number(a.result[1]) == 1, number(a.result[2]) == 1, number(a.result[3]) == 1, number(a.result[4])}
}

func (r *restorer) refill(ctx context.Context, want wanted) error {
	if want.late {
		if err := r.sendDraw(ctx, want.highest); err != nil {
			return err
		}
	}
	if !want.passes {
		return nil
	}
	inRedis, err := r.readPasses(ctx)
	if err != nil {
		return err
	}
	base, closed := r.Figures["base"], parseBitmap(string(r.Closed))
	var live, ended []any
	for _, text := range r.Passes {
		record := words(text)
		p := record.pass()
		delete(inRedis, p.id)
		if !p.collected && p.number > base {
			closed.set(p.number-base, false) // only the slot closes it, and Redis may not take that back
		}
		if p.number <= want.highest {
			live = append(live, r.describePass(&p, text))
		}
	}
	for id, p := range inRedis {
		if id <= r.LastPass {
			ended = append(ended, fmt.Sprint(id, " ", flag(p.number > base && !closed.has(p.number-base))))
		}
	}
	if err = r.sendPages(ctx, "ended", slices.Chunk(ended, passesPerPage)); err == nil {
		err = r.sendPages(ctx, "passes", slices.Chunk(live, passesPerPage))
	}
	if err != nil || !want.marks {
		return err
	}
	if err := r.sendBits(ctx, "closed", closed, want.highest-base); err != nil {
		return err
	}
	return r.sendBits(ctx, "missed", parseBitmap(string(r.Missed)), marksPerPlace*(want.highest-base+1)-1)
}

// sendDraw sends all from which, with the seed, another gateway works out the same order.
func (r *restorer) sendDraw(ctx context.Context, highestNumber int64) error {
	for chances, bitmap := range r.Chances {
		highest := int64(room.MaxPlaces)
		if chances.Band() != tier.Middle {
			highest = highestNumber - r.Figures["base"]
		}
		if err := r.sendBits(ctx, fmt.Sprintf("chances:%d", chances), parseBitmap(string(bitmap)), highest); err != nil {
			return err
		}
	}
	return r.sendBits(ctx, "late", parseBitmap(string(r.Late)), room.MaxPlaces)
}

// describePass supposes that the pass was used when Redis was last seen, since its uses at other gateways are unknown.
func (r *restorer) describePass(p *passRecord, record string) string {
	life := lifeWithoutUse(r.Settings())
	if !p.collected {
		life = 0
	}
	return fmt.Sprint(r.Figures["at"]+life.Milliseconds(), " ", life.Milliseconds(), " ", record)
}

func (r *restorer) sendBits(ctx context.Context, kind string, bits bitset, highest int64) error {
	return r.sendPages(ctx, kind, func(yield func([]any) bool) {
		var page []any
		for offset := range bits.all() {
			if offset > highest {
				break
			}
			if page = append(page, strconv.FormatInt(offset, 10)); len(page) == bitsPerPage {
				if !yield(page) {
					return
				}
				page = page[:0]
			}
		}
		if len(page) > 0 {
			yield(page)
		}
	})
}

func (r *restorer) sendPages(ctx context.Context, kind string, pages iter.Seq[[]any]) error {
	for page := range pages {
		if _, err := r.send(ctx, r.scripts.refill, append([]any{r.gateway, r.era, kind}, page...)); err != nil {
			return err
		}
	}
	return nil
}
