package line

import (
	"context"

	"flashgate/room"
	"flashgate/tier"
)

// A line has three bands: the places whose chances are first, those with a weight, and those that are last. Within a band
// the positions decide. A rank joins the two in one number, by which queues and offers are ordered. In the middle band it
// is the position itself.
const bandSpan = 1 << 24 // more than room.MaxPlaces

// chancesPage bounds the places whose chances one read of Redis gives.
const chancesPage = 64 << 10

func positionOf(rank int64) int64 { return rank & (bandSpan - 1) }

// outerBands are the bands that only tiers fill, with the chances that lead there.
var outerBands = [...]struct {
	band    tier.Band
	chances tier.Chances
}{{tier.Front, tier.First}, {tier.Back, tier.Last}}

// bands has the places that are not in the middle band. A gateway takes the band of a place that asks there from its
// ticket. It learns of the others from Redis, only to count who is ahead.
type bands struct {
	members [tier.Back + 1]bitset // by index
	open    [tier.Back + 1]bitset // those that are not closed, by position, once the places are arranged
	read    int64                 // indexes for which Redis has been asked
}

func (p *places) bandOf(index int64) tier.Band {
	for _, outer := range outerBands {
		if p.bands.members[outer.band].has(index) {
			return outer.band
		}
	}
	return tier.Middle
}

func (p *places) rankOf(index int64) int64 {
	return (int64(p.bandOf(index))-int64(tier.Middle))*bandSpan + p.draw.position(index)
}

func (p *places) setBand(index int64, band tier.Band) {
	if p.bandOf(index) == band {
		return
	}
	for _, outer := range outerBands {
		p.bands.members[outer.band].set(index, outer.band == band)
	}
	p.sortIntoBand(index)
	if it := p.find(index); it != nil {
		it.setQueued(false)
		p.enqueue(index, it)
	}
}

// sortIntoBand brings the count of open places up to date for one of them.
func (p *places) sortIntoBand(index int64) {
	if !p.arranged() {
		return
	}
	position, band := p.draw.position(index), p.bandOf(index)
	for _, outer := range outerBands {
		p.bands.open[outer.band].set(position, outer.band == band && !p.closed.has(position))
	}
	if band != tier.Middle {
		p.skipped.set(position, false)
	}
}

// learnBands takes Redis's chances of the places from an index on.
func (p *places) learnBands(from int64, chances string) {
	for i := range len(chances) {
		if band := tier.Chances(chances[i]).Band(); band != tier.Middle {
			p.setBand(from+int64(i), band)
		}
	}
	p.bands.read = max(p.bands.read, from+int64(len(chances)))
}

// openInBand counts a band's places that are not closed, after its front and before a position.
func (p *places) openInBand(band tier.Band, v *view, position int64) int64 {
	front := [...]int64{tier.Front: v.frontFirst, tier.Middle: v.front, tier.Back: v.frontLast}[band]
	if position <= front {
		return 0
	}
	if band != tier.Middle {
		return p.bands.open[band].count(front+1, position)
	}
	open := position - front - 1 - p.closed.count(front+1, position) - p.skipped.count(front+1, position)
	return open - p.bands.open[tier.Front].count(front+1, position) - p.bands.open[tier.Back].count(front+1, position)
}

// openBefore counts all open places of the bands before one.
func (p *places) openBefore(band tier.Band, v *view) (open int64) {
	for earlier := range band {
		open += p.openInBand(earlier, v, v.taken-v.base+1)
	}
	return open
}

// openInLine counts the places that the line has yet to get through.
func (p *places) openInLine(v *view) int64 { return p.openBefore(tier.Back+1, v) }

// gotThrough counts the others.
func (p *places) gotThrough(v *view) int64 {
	return v.taken - v.base - p.skipped.count(0, room.MaxPlaces+1) - p.openInLine(v)
}

// byChances has the indexes of the places with each kind of chances, but for those with one chance.
type byChances map[tier.Chances]*bitset

// weightsIn picks the weights out of Redis's chances.
func weightsIn(chances string) byChances {
	weights := byChances{}
	for index := range len(chances) {
		if its := tier.Chances(chances[index]); its.Weight() > 1 {
			if weights[its] == nil {
				weights[its] = new(bitset)
			}
			weights[its].set(int64(index), true)
		}
	}
	return weights
}

// chanceBitmaps is what a gateway saves of the tiers: the weights under which the draw was held, and the bands.
func (p *places) chanceBitmaps() map[tier.Chances][]byte {
	bitmaps := map[tier.Chances][]byte{}
	for weight, indexes := range p.weights {
		bitmaps[weight] = indexes.bitmap()
	}
	for _, outer := range outerBands {
		if bitmap := p.bands.members[outer.band].bitmap(); len(bitmap) > 0 {
			bitmaps[outer.chances] = bitmap
		}
	}
	return bitmaps
}

// readChanceBitmaps is the reverse of chanceBitmaps.
func (p *places) readChanceBitmaps(bitmaps map[tier.Chances][]byte) {
	p.weights = byChances{}
	for chances, bitmap := range bitmaps {
		if indexes := parseBitmap(string(bitmap)); chances.Band() == tier.Middle {
			p.weights[chances] = &indexes
		} else {
			p.bands.members[chances.Band()] = indexes
		}
	}
}

// readChances returns a byte for each index up to the last, or fewer if the rest have one chance.
func (s *store) readChances(ctx context.Context, last int64) (string, error) {
	var all []byte
	for from := int64(0); from <= last && from == int64(len(all)); from += chancesPage {
		ctx, cancel := s.conn.Within(ctx)
		page, err := s.conn.Client.GetRange(ctx, s.keys.Chances, from, min(from+chancesPage-1, last)).Bytes()
		if cancel(); err != nil {
			return "", err
		}
		all = append(all, page...)
	}
	return string(all), nil
}
