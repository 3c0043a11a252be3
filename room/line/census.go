package line

import (
	"slices"

	"flashgate/room"
)

// A visitor may ask at several gateways, so their counts do not add up. Each also sends a sample, the present places
// whose index is a multiple of its step, from which the overlap is estimated. A small line is sampled whole.
const maxSampled = 1024

// census counts the open places that have asked at this gateway within grace, as "present wait_seconds step sample…". It
// returns no text between two counts, which lie further apart in a long line. It counts at once if a line has just
// begun, or its last place may have been let in.
func (l *Line) census(settings *room.Settings, hasOffer bool) (text []byte, anybody bool) {
	now, gauge := l.now().UnixMilli(), l.conn.Metrics.RoomWaiting.WithLabelValues(settings.ID)
	l.mu.Lock()
	places, chunks, applied := l.places, len(l.places.chunks), l.mirror.applied
	open := places.openInLine(&l.view)
	wait := l.pace.secondsFor(open + 1)
	isEmpty := !hasOffer && (settings.Off(l.now()) || !places.askedSince(now-settings.Grace.Milliseconds()))
	l.mu.Unlock()
	if isEmpty {
		l.counted = lastCount{}
		gauge.Set(0)
		return nil, false
	}
	mayHaveEnded := !hasOffer && l.counted.present > 0 && applied != l.counted.applied
	if hasBegun := hasOffer && l.counted.present == 0; now-l.counted.at < min(150+10*int64(chunks), 5000) && !mayHaveEnded && !hasBegun {
		return nil, l.counted.present > 0
	}

	count, prompt := tally{step: 1}, int64(0)
	notePrompt := func(index int64) { prompt += flag(l.places == places && l.presentUntil(index, settings, now) > now) }
	for number, since := 0, momentOf(now-settings.Grace.Milliseconds()+1); number < chunks; number++ {
		l.mu.Lock()
		count.addChunk(places.chunks[number], int64(number)*chunkSize, since, &l.mirror.closed, notePrompt)
		l.mu.Unlock()
	}
	l.mu.Lock()
	l.absent = float64(max(0, open-prompt)) / float64(max(1, open))
	l.mu.Unlock()
	gauge.Set(float64(count.present))
	l.counted = lastCount{at: now, applied: applied, present: count.present}
	return appendNumbers(appendNumbers(nil, count.present, wait, count.step), count.sample...), count.present > 0
}

type lastCount struct{ at, applied, present int64 }

// tally is one gateway's count.
type tally struct {
	present, wait, step int64
	sample              []int64
}

func (t *tally) addChunk(c *chunk, first int64, since moment, closed *bitset, visit func(index int64)) {
	for i := 0; c != nil && c.askedAt.isSince(since) && i < chunkSize; i++ {
		index := first + int64(i)
		if !c.places[i].askedAt.isSince(since) || closed.has(index) {
			continue
		}
		visit(index)
		if t.present++; index&(t.step-1) == 0 {
			t.sample = append(t.sample, index)
		}
		if len(t.sample) > maxSampled {
			t.thin(2 * t.step)
		}
	}
}

func (t *tally) thin(step int64) {
	t.step, t.sample = step, slices.DeleteFunc(t.sample, func(index int64) bool { return index%step != 0 })
}

// combine estimates how many places are present at any gateway, and gives the longest wait that one of them expects.
func combine(counts []any) (present, wait int64) {
	var tallies []tally
	var step, most, sampled int64 = 1, 0, 0
	for _, count := range counts {
		record := words(text(count))
		t := tally{present: record.number(), wait: record.number(), step: record.number()}
		for record != "" {
			t.sample = append(t.sample, record.number())
		}
		tallies, step = append(tallies, t), max(step, t.step)
	}
	wait, distinct := room.Unknown, map[int64]bool{}
	for _, t := range tallies {
		t.thin(step)
		present, most, wait, sampled = present+t.present, max(most, t.present), max(wait, t.wait), sampled+int64(len(t.sample))
		for _, index := range t.sample {
			distinct[index] = true
		}
	}
	return max(most, present*int64(len(distinct))/max(sampled, 1)), wait
}
