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
	waitForMe = ";0 0 0 0 *"
)

// offer tells Redis which places are present at one gateway. It lists the lowest positions that can be served. For the
// others it says where they start and the least that they want, so that Redis can stop short of them.
type offer struct {
	text []byte
	// eager says that some of the places could be served with the units that were last seen free.
	eager bool
}

// offerer makes one offer.
type offerer struct {
	*places
	base, now, graceMs int64
	unitsOf            func(*room.Variant) int64
	dropped            int
}

// make returns false if it has spent its time on dropping absent places, and must be called again.
func (o *offerer) make(size int) (made offer, done bool) {
	o.dropped = 0
	var servable, others []*queue
	for _, q := range o.queues {
		switch {
		case !o.hasPresent(q):
		case o.canServe(q):
			servable = append(servable, q)
		default:
			others = append(others, q)
		}
	}
	byTop := func(a, b *queue) int { return cmp.Compare(a.top(), b.top()) }
	slices.SortFunc(servable, byTop)

	type listing struct {
		from     *queue
		position int64
	}
	var listed []listing
	for active := slices.Clone(servable[:min(size, len(servable))]); len(listed) < size && len(active) > 0; {
		q := slices.MinFunc(active, byTop)
		position := q.top()
		listed, made.text = append(listed, listing{q, position}), o.appendPlace(made.text, q, position)
		for len(q.positions) > 0 && q.top() == position {
			q.pop()
		}
		if !o.hasPresent(q) {
			active = slices.DeleteFunc(active, func(other *queue) bool { return other == q })
		}
	}
	made.text, made.eager = appendUnlisted(appendUnlisted(made.text, servable), others), len(servable) > 0
	for _, entry := range listed {
		entry.from.push(entry.position)
	}
	return made, o.dropped < maxDropped
}

func (o *offerer) canServe(q *queue) bool {
	units := o.unitsOf(&q.want.Variant)
	return units == room.Unknown || q.want.Quantity <= units
}

// hasPresent drops what is on top of a queue until that is a present and open place.
func (o *offerer) hasPresent(q *queue) bool {
	for since := momentOf(o.now - o.graceMs + 1); len(q.positions) > 0 && o.dropped < maxDropped; o.dropped++ {
		it := o.find(o.draw.index(q.top()))
		if o.choiceOf(it).queue == q {
			if it.askedAt.isSince(since) && !o.closed.has(q.top()) {
				return true
			}
			it.setQueued(false)
		}
		q.pop()
	}
	return false
}

func (o *offerer) appendPlace(out []byte, q *queue, position int64) []byte {
	index := o.draw.index(position)
	out = appendNumbers(append(out, ';'), position, o.base+index, o.find(index).askedAt.unixMs(o.now)+o.graceMs, q.want.Quantity)
	return append(out, q.want.Variant.Bytes()...)
}

// appendUnlisted adds one entry for each variant of which the queues still have places.
func appendUnlisted(out []byte, queues []*queue) []byte {
	type rest struct{ position, quantity int64 }
	rests := map[room.Variant]rest{}
	for _, q := range queues {
		if len(q.positions) == 0 {
			continue
		}
		least, found := rests[q.want.Variant]
		if !found {
			least = rest{q.top(), q.want.Quantity}
		}
		rests[q.want.Variant] = rest{min(least.position, q.top()), min(least.quantity, q.want.Quantity)}
	}
	for variant, least := range rests {
		out = append(appendNumbers(append(out, ';'), least.position, 0, 0, least.quantity), variant.Bytes()...)
	}
	return out
}
