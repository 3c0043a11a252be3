package line

import (
	"cmp"
	"slices"

	"flashgate/room"
)

const (
	// maxOffered bounds an offer, and with it the time for which a sync blocks Redis.
	maxOffered = 128
	// spareOffered places are listed beyond the slots that were last seen free.
	spareOffered = 16
	// maxDropped bounds the absent places that are dropped while the line is locked.
	maxDropped = 10_000

	// waitForMe is the offer of a gateway that has places present, and cannot yet tell their positions.
	waitForMe = ";0 0 0 0 - *"
	// onlyLatecomers is the offer of one whose places have all missed their polls. They hold nobody up, but there is a line.
	onlyLatecomers = ";"
)

// offer tells Redis which places are present at one gateway. It lists the lowest ranks that can be served. For the
// others it says where they start and the least that they want, so that Redis can stop short of them.
type offer struct {
	text []byte
	// eager says that some of the places could be served with the units that were last seen free.
	eager bool
}

// offerer makes one offer.
type offerer struct {
	*places
	line     *Line
	settings *room.Settings
	now      int64
	dropped  int
}

// make returns false if it has spent its time on dropping absent places, and must be called again.
func (o *offerer) make(size int) (made offer, done bool) {
	o.dropped = 0
	var servable []*queue
	for _, q := range o.queues {
		if o.hasPresent(q) && o.canServe(q) {
			servable = append(servable, q)
		}
	}
	byTop := func(a, b *queue) int { return cmp.Compare(a.top(), b.top()) }
	slices.SortFunc(servable, byTop)

	type listing struct {
		from *queue
		rank int64
	}
	var listed []listing
	for active := slices.Clone(servable[:min(size, len(servable))]); len(listed) < size && len(active) > 0; {
		q := slices.MinFunc(active, byTop)
		rank := q.top()
		listed, made.text = append(listed, listing{q, rank}), o.appendPlace(made.text, q, rank)
		for len(q.ranks) > 0 && q.top() == rank {
			q.pop()
		}
		if !o.hasPresent(q) {
			active = slices.DeleteFunc(active, func(other *queue) bool { return other == q })
		}
	}
	made.text, made.eager = o.appendUnlisted(made.text), len(servable) > 0
	for _, entry := range listed {
		entry.from.push(entry.rank)
	}
	o.queues = slices.DeleteFunc(o.queues, func(q *queue) bool {
		unused := q.address != 0 && len(q.ranks) == 0
		if unused {
			delete(o.queueOf, q.queueKey)
		}
		return unused
	})
	return made, o.dropped < maxDropped
}

func (o *offerer) hasUnits(q *queue) bool {
	units := o.line.unitsOf(&q.want.Variant)
	return units == room.Unknown || q.want.Quantity <= units
}

func (o *offerer) canServe(q *queue) bool {
	return o.hasUnits(q) && !o.line.bars(q.address, o.settings)
}

// hasPresent drops what is on top of a queue until that is a present and open place. It sets aside one whose address is barred.
func (o *offerer) hasPresent(q *queue) bool {
	for ; len(q.ranks) > 0 && o.dropped < maxDropped; o.dropped++ {
		index := o.draw.index(positionOf(q.top()))
		switch it, address := o.find(index), o.addressOf(index); {
		case o.choiceOf(it).queue.want != q.want || o.rankOf(index) != q.top():
		case o.closed.has(positionOf(q.top())) || o.line.presentUntil(index, o.settings, o.now) <= o.now:
			it.setQueued(false)
		case q.address == 0 && o.line.bars(address, o.settings):
			o.queueFor(queueKey{q.want, address}).push(q.top())
			o.line.blames.add("put_back", address)
		default:
			return true
		}
		q.pop()
	}
	return false
}

func (o *offerer) appendPlace(out []byte, q *queue, rank int64) []byte {
	index := o.draw.index(positionOf(rank))
	out = appendNumbers(append(out, ';'), rank, o.line.view.base+index, o.line.presentUntil(index, o.settings, o.now), q.want.Quantity)
	return append(append(o.addressOf(index).appendTo(out), ' '), q.want.Variant.Bytes()...)
}

// appendUnlisted adds one entry for each variant of which the queues still have places. Those that lack units, and those of
// each barred address, have one of their own, since Redis may pass over them.
func (o *offerer) appendUnlisted(out []byte) []byte {
	type group struct {
		variant  room.Variant
		hasUnits bool
		barred   Address
	}
	type rest struct{ rank, quantity int64 }
	rests := map[group]rest{}
	for _, q := range o.queues {
		if len(q.ranks) == 0 {
			continue
		}
		in := group{variant: q.want.Variant, hasUnits: o.hasUnits(q)}
		if o.line.bars(q.address, o.settings) {
			in.barred = q.address
		}
		least, found := rests[in]
		if !found {
			least = rest{q.top(), q.want.Quantity}
		}
		rests[in] = rest{min(least.rank, q.top()), min(least.quantity, q.want.Quantity)}
	}
	for in, least := range rests {
		out = in.barred.appendTo(appendNumbers(append(out, ';'), least.rank, 0, 0, least.quantity))
		out = append(append(out, ' '), in.variant.Bytes()...)
	}
	return out
}
