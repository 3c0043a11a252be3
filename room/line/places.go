package line

import (
	"iter"

	"flashgate/room"
	"flashgate/tier"
)

// places is what one gateway knows of the places of one line. It takes about 30 bytes for each, and 45 with its buyer.
type places struct {
	chunks  []*chunk // by index; nil where no place has asked
	askedAt int64    // by any place

	queues  []*queue
	queueOf map[queueKey]*queue
	// choices are the wants that places have, each with each of its revisions. The first stands for none.
	choices  []choice
	choiceID map[choice]uint32
	// queued and offered count the places that have entered a queue: so far, and before the last offer was made.
	queued, offered int64

	// These are indexes of places whose owners the folder lacks, and that Redis has lost. owed was last made anew in the
	// era owedIn, when Redis had those in returned back already.
	unsaved, owed []uint32
	owedIn        int64
	returned      bitset

	bands bands

	// The fields below hold only once the places are arranged, which they cannot be before the draw.
	stage   stage
	seed    string
	late    bitset    // by index
	weights byChances // under which the draw was held
	draw    draw
	// By position: the places that are closed, and the skipped numbers that no place is known to have.
	closed, skipped bitset
}

type stage uint8

const (
	unarranged stage = iota
	arranging        // positions are known, and not all present places are queued yet
	complete
)

const chunkSize = 4096

type chunk struct {
	askedAt    moment // by any of its places
	places     [chunkSize]place
	toldTenths [chunkSize]uint8 // of a second, until the next poll
	chances    [chunkSize]tier.Chances
	addresses  [chunkSize]Address
	holders    *[chunkSize]room.Holder // nil while none has a buyer
}

// place has 8 bytes, since there are millions.
type place struct {
	askedAt moment
	state   uint32 // the id of its choice, and in the lowest bit whether it is queued
}

func (it *place) isQueued() bool { return it.state&1 == 1 }

func (it *place) setQueued(queued bool) { it.state = it.state&^1 | uint32(flag(queued)) }

// choice is a want, and how often its place had changed it by then.
type choice struct {
	queue    *queue
	revision int64
}

func (p *places) choiceOf(it *place) choice { return p.choices[it.state>>1] }

// moment is a time in tenths of a second, rounded up. It wraps around after 13 years, so it is only ever subtracted.
type moment uint32

func momentOf(unixMs int64) moment { return moment((unixMs + 99) / 100) }

func (m moment) isSince(other moment) bool { return m != 0 && int32(m-other) >= 0 }

// unixMs needs a time that is near.
func (m moment) unixMs(near int64) int64 {
	return (near+99)/100*100 + int64(int32(m-momentOf(near)))*100
}

func newPlaces() *places {
	return &places{queueOf: map[queueKey]*queue{}, choices: []choice{{}}, choiceID: map[choice]uint32{}}
}

func (p *places) arranged() bool { return p.stage != unarranged }

func (p *places) askedSince(since int64) bool { return p.askedAt >= since }

// find returns nil for a place in a chunk that nobody has asked for.
func (p *places) find(index int64) *place {
	if index/chunkSize >= int64(len(p.chunks)) || p.chunks[index/chunkSize] == nil {
		return nil
	}
	return &p.chunks[index/chunkSize].places[index%chunkSize]
}

func (p *places) at(index int64) *place {
	for index/chunkSize >= int64(len(p.chunks)) {
		p.chunks = append(p.chunks, nil)
	}
	if p.chunks[index/chunkSize] == nil {
		p.chunks[index/chunkSize] = new(chunk)
	}
	return p.find(index)
}

func (p *places) addressOf(index int64) Address {
	return p.chunks[index/chunkSize].addresses[index%chunkSize]
}

func (p *places) knows(index int64) bool { return p.find(index) != nil && p.addressOf(index) != 0 }

// learn reports whether the place was unknown.
func (p *places) learn(index int64, t *room.Ticket, address Address) bool {
	if p.knows(index) || address == 0 {
		return false
	}
	p.setWant(p.at(index), t.Revision, &t.Want)
	c := p.chunks[index/chunkSize]
	c.chances[index%chunkSize] = t.Chances
	p.setBand(index, t.Chances.Band())
	if c.addresses[index%chunkSize] = address; t.Holder != (room.Holder{}) {
		if c.holders == nil {
			c.holders = new([chunkSize]room.Holder)
		}
		c.holders[index%chunkSize] = t.Holder
	}
	if p.arranged() {
		p.skipped.set(p.draw.position(index), false)
	}
	return true
}

func (p *places) queueFor(key queueKey) *queue {
	q := p.queueOf[key]
	if q == nil {
		q = &queue{queueKey: key}
		p.queues, p.queueOf[key] = append(p.queues, q), q
	}
	return q
}

// note marks a place as present, gives the ticket the latest want, and reports whether the place had to be queued.
func (p *places) note(index int64, t *room.Ticket, now int64) bool {
	p.setBand(index, t.Chances.Band())
	it := p.at(index)
	it.askedAt = momentOf(now)
	p.chunks[index/chunkSize].askedAt = it.askedAt
	p.setWant(it, t.Revision, &t.Want)
	if latest := p.choiceOf(it); t.Revision < latest.revision {
		t.Revision, t.Want = latest.revision, latest.queue.want
	}
	return p.enqueue(index, it)
}

func (p *places) setWant(it *place, revision int64, want *room.Want) {
	old := p.choiceOf(it)
	if old.queue != nil && revision <= old.revision {
		return
	}
	q := p.queueFor(queueKey{want: *want})
	chosen := choice{q, revision}
	id, known := p.choiceID[chosen]
	if !known {
		id = uint32(len(p.choices))
		p.choices, p.choiceID[chosen] = append(p.choices, chosen), id
	}
	it.state = id<<1 | uint32(flag(it.isQueued() && old.queue == q))
}

// enqueue queues a place that has asked here at some time. Whether it is still present is seen when it reaches the top.
func (p *places) enqueue(index int64, it *place) bool {
	if it == nil || it.isQueued() || it.askedAt == 0 || !p.arranged() {
		return false
	}
	it.setQueued(true)
	p.choiceOf(it).queue.push(p.rankOf(index))
	p.queued++
	return true
}

func (p *places) setClosed(index int64, closed bool) {
	if p.arranged() {
		p.closed.set(p.draw.position(index), closed)
		p.skipped.set(p.draw.position(index), false)
		p.sortIntoBand(index)
	}
	if !closed {
		p.enqueue(index, p.find(index))
	}
}

// beginArranging gives the places their positions. Each chunk is then queued by arrangeChunk.
func (p *places) beginArranging(closedByIndex *bitset, skipped iter.Seq[int64]) {
	p.stage, p.closed, p.skipped = arranging, bitset{}, bitset{}
	for index := range closedByIndex.all() {
		p.closed.set(p.draw.position(index), true)
	}
	for index := range skipped {
		p.skipped.set(p.draw.position(index), !closedByIndex.has(index) && !p.knows(index))
	}
	for _, outer := range outerBands {
		p.bands.open[outer.band] = bitset{}
	}
	for _, outer := range outerBands {
		for index := range p.bands.members[outer.band].all() {
			p.sortIntoBand(index)
		}
	}
	for _, q := range p.queues {
		q.ranks = nil
	}
}

// arrangeChunk may queue a place a second time, which does no harm.
func (p *places) arrangeChunk(number int, since moment) {
	for i := 0; p.chunks[number] != nil && i < chunkSize; i++ {
		it := &p.chunks[number].places[i]
		if it.setQueued(false); it.askedAt.isSince(since) {
			p.enqueue(int64(number*chunkSize+i), it)
		}
	}
}
