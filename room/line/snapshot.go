package line

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

const passesPage = 1000

// catchUp copies the passes and the closed places, for a gateway that lacks more events than a script returns. What
// changes meanwhile is put right by the events since.
func (l *Line) catchUp(ctx context.Context) error {
	l.mu.Lock()
	from, seen, whole := l.view, l.cursor(), l.mirror.applied >= l.view.logged
	l.mu.Unlock()
	if whole {
		return nil
	}
	closed, err := l.readBitmap(ctx, l.keys.Closed)
	if err != nil {
		return err
	}
	marks, err := l.readBitmap(ctx, l.keys.Missed)
	if err != nil {
		return err
	}
	records, err := l.readPasses(ctx)
	if err != nil {
		return err
	}
	seen.applied = from.logged
	since, err := l.run(ctx, l.scripts.steer, l.Settings(), seen)
	if err != nil {
		return err
	} else if since.era != from.era {
		return otherEra(since.era)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if from.base == since.base && since.logged-int64(len(since.events)) == from.logged {
		for id := range l.mirror.passes {
			if _, found := records[id]; !found && id <= from.lastPass {
				l.mirror.remove(id)
			}
		}
		for _, record := range records {
			l.noteKept(l.mirror.put(record))
		}
		l.mirror.closed, l.mirror.marks, l.mirror.applied, l.places.stage = closed, marks, from.logged, unarranged
		l.mirror.lastPass = from.lastPass
		l.wakeAll()
	}
	l.apply(since)
	return nil
}

func (s *store) readBitmap(ctx context.Context, key string) (bitset, error) {
	ctx, cancel := s.conn.Within(ctx)
	defer cancel()
	bitmap, err := s.conn.Client.Get(ctx, key).Result()
	if errors.Is(err, redis.Nil) {
		err = nil
	}
	return parseBitmap(bitmap), err
}

func (s *store) readPasses(ctx context.Context) (map[int64]passRecord, error) {
	records := map[int64]passRecord{}
	err := s.scan(ctx, s.keys.Passes, func(_, record words) {
		p := record.pass()
		records[p.id] = p
	})
	if err != nil {
		return nil, err
	}
	return records, s.scan(ctx, s.keys.Shares, func(id, address words) {
		if p, found := records[id.number()]; found {
			p.address = parseAddress(string(address))
			records[p.id] = p
		}
	})
}

func (s *store) scan(ctx context.Context, key string, visit func(field, value words)) error {
	ctx, cancel := s.conn.Within(ctx)
	defer cancel()
	scan := s.conn.Client.HScan(ctx, key, 0, "", passesPage).Iterator()
	var field words
	for text := range scan.Vals(ctx) {
		if field == "" {
			field = words(text)
		} else {
			visit(field, words(text))
			field = ""
		}
	}
	return scan.Err()
}

// arrange gives the places their positions once the draw is over. It locks the line for one chunk at a time, so polls go on.
func (l *Line) arrange(ctx context.Context) error {
	l.mu.Lock()
	from, places, due := l.view, l.places, l.view.epoch != 0 && l.view.pending == 0 && l.places.stage != complete
	drawn := places.seed == from.seed
	l.mu.Unlock()
	if !due {
		return nil
	}
	if !drawn {
		if err := l.readDraw(ctx, &from, places); err != nil {
			return err
		}
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.places != places || l.view.pending == 1 || l.view.seed != from.seed {
		return nil
	}
	places.beginArranging(&l.mirror.closed, l.losses.skipped(from.base))
	since := momentOf(l.now().Add(-l.Settings().Grace).UnixMilli())
	for number := 0; number < len(places.chunks) && places.stage == arranging; number++ {
		places.arrangeChunk(number, since)
		l.mu.Unlock() // those who wait for the lock get it in between
		l.mu.Lock()
	}
	if places.stage == arranging {
		places.stage = complete
	}
	return nil
}

// readDraw works the draw out, and saves it. Until then this gateway offers no place, so nobody is let in by a draw that a
// crash could undo.
func (l *Line) readDraw(ctx context.Context, from *view, places *places) error {
	late, err := l.readBitmap(ctx, l.keys.Late)
	if err != nil {
		return err
	}
	chances, err := l.readChances(ctx, from.early)
	if err != nil {
		return err
	}
	// This shows that both were read from a Redis that still had the room.
	if _, err := l.call("room_sync", l.scripts.steer); err != nil {
		return err
	}
	weights := weightsIn(chances)
	order := newDraw(from.seed, from.early, &late, weights)
	l.mu.Lock()
	places.seed, places.late, places.weights, places.draw, places.stage = from.seed, late, weights, order, unarranged
	places.learnBands(0, chances)
	l.mu.Unlock()
	l.Save()
	return nil
}
