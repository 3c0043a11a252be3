package line

import (
	"maps"
	"slices"
	"time"
)

// lose takes the room from Redis, in one of four ways by turns, and checks that the gateways give back exactly what it had.
// Their mirrors are as far behind as the steps before have left them.
func (m *model) lose(turn int) {
	flushes, gatewaysDie := turn%2 == 0, turn%4 >= 2
	before := m.witness()
	if gatewaysDie {
		for _, l := range slices.Clone(m.gateways) {
			m.replace(l)
		}
	}
	if flushes {
		m.flush()
	} else {
		m.failOver()
	}
	m.pass(time.Duration(m.random.IntN(3000)) * time.Millisecond)
	m.setSeed("another")
	if turn%3 == 0 {
		m.status() // an operator who looks first finds the room empty, or behind
	}
	lostAt := m.now
	for range 2 {
		for _, i := range m.random.Perm(len(m.gateways)) {
			m.sync(m.gateways[i])
			m.syncedAt[m.gateways[i]] = m.now
		}
	}

	m.stalledTo = m.now.Add(modelGrace + 2*time.Second)
	if before.hasLine {
		m.seen["a line outlived a loss"]++
		if flushes {
			m.heldTo = lostAt.Add(modelGrace)
		}
	}
	m.compare(before, m.witness())
	for _, v := range m.members {
		clear(v.offered)
		v.steady = false
	}
	m.audit()
	for _, v := range m.members {
		m.joinAgain(m.gateways[0], v)
	}
	for turn%3 == 1 && m.now.Before(m.stalledTo) {
		m.advance(1500 * time.Millisecond)
		m.pollMost()
		m.checkNoStall()
	}
}

// testimony is what Redis has of the room.
type testimony struct {
	seed, closed string
	passes       map[int64]passRecord
	hasLine      bool
}

func (m *model) witness() testimony {
	ctx := m.t.Context()
	passes, err := m.gateways[0].readPasses(ctx)
	must(m.t, err)
	closed := parseBitmap(m.conn.Client.Get(ctx, m.keys().Closed).Val())
	return testimony{
		seed: m.conn.Client.HGet(ctx, m.keys().State, "seed").Val(), closed: string(closed.bitmap()), passes: passes,
		hasLine: slices.ContainsFunc(m.members, func(v *member) bool { return m.isWaiting(v) && m.isPresent(v.offered) }),
	}
}

// compare allows only for what the time since has done: passes run out, and then those who waited may be called.
func (m *model) compare(before, after testimony) {
	if before.seed != "" && after.seed != before.seed {
		m.t.Fatalf("promise 1: the draw's seed was %q, and is %q", before.seed, after.seed)
	}
	for id, p := range before.passes {
		if kept, found := after.passes[id]; found && kept != p || !found && p.collected && p.endsAt > m.now.UnixMilli() && m.now.Before(m.heldTo) {
			m.t.Fatalf("the pass %+v has become %+v", p, kept)
		}
	}
	highest := slices.Max(append(slices.Collect(maps.Keys(before.passes)), m.gateways[0].view.era*1000))
	for id, p := range after.passes {
		if _, found := before.passes[id]; !found && id <= highest {
			m.t.Fatalf("the pass %+v had ended, and is back", p)
		}
	}
	if maps.Equal(before.passes, after.passes) && before.closed != after.closed {
		m.t.Fatalf("the closed places were %x, and are %x", before.closed, after.closed)
	}
}
