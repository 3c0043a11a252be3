package line

import (
	"crypto/sha256"
	"math/rand/v2"
	"strings"

	"flashgate/tier"
)

// evenSeed begins the seed of a draw that also shuffles the places behind it, so that coming first gains them nothing. A
// seed without it leaves them in order of arrival.
const evenSeed = "even-"

// draw turns the index of a place, which counts from 1 in order of arrival, into its position. The zero draw keeps that order.
type draw struct {
	indexAt    []uint32 // by position, less 1
	positionOf []uint32 // by index, less 1
}

// newDraw shuffles the early places by their weights, and lines those that are late up behind them. Every gateway, of any release, must
// get the same order from a seed, so the shuffle is spelt out here and takes only ChaCha8's specified stream. Reducing
// 64 random bits to a position favours none by more than a part in 10¹².
func newDraw(seed string, early int64, late *bitset, weights byChances) draw {
	d := draw{make([]uint32, 0, early), make([]uint32, early)}
	random := rand.NewChaCha8(sha256.Sum256([]byte(seed)))
	lineUp := func(isLate, shuffled bool) {
		first := len(d.indexAt)
		for index := int64(1); index <= early; index++ {
			if late.has(index) != isLate {
				continue
			}
			if d.indexAt = append(d.indexAt, uint32(index)); shuffled {
				group := d.indexAt[first:]
				last, other := len(group)-1, random.Uint64()%uint64(len(group))
				group[last], group[other] = group[other], group[last]
			}
		}
		if shuffled && len(weights) > 0 {
			weigh(d.indexAt[first:], weights, random)
		}
	}
	lineUp(false, true)
	lineUp(true, strings.HasPrefix(seed, evenSeed))
	for i, index := range d.indexAt {
		d.positionOf[index-1] = uint32(i + 1)
	}
	return d
}

// weigh reorders shuffled places as if each had as many lots as its weight, and the lots were drawn one by one. Each
// position goes to a weight in proportion to the lots that it has left, and there to the next of its places.
func weigh(shuffled []uint32, weights byChances, random rand.Source) {
	type class struct {
		weight  uint64
		members *bitset
		places  []uint32
	}
	var classes []class
	for weight := tier.Chances(tier.MaxWeight); weight > tier.One; weight-- {
		if members := weights[weight]; members != nil {
			classes = append(classes, class{weight: uint64(weight), members: members})
		}
	}
	classes = append(classes, class{weight: 1})
	var lots uint64
	for _, index := range shuffled {
		in := 0
		for classes[in].members != nil && !classes[in].members.has(int64(index)) {
			in++
		}
		classes[in].places, lots = append(classes[in].places, index), lots+classes[in].weight
	}
	for position := range shuffled {
		lot, in := random.Uint64()%lots, 0
		for ; lot >= classes[in].weight*uint64(len(classes[in].places)); in++ {
			lot -= classes[in].weight * uint64(len(classes[in].places))
		}
		won := &classes[in]
		shuffled[position], won.places, lots = won.places[0], won.places[1:], lots-won.weight
	}
}

func (d *draw) position(index int64) int64 { return lookUp(d.positionOf, index) }

func (d *draw) index(position int64) int64 { return lookUp(d.indexAt, position) }

// lookUp leaves those who came after the draw where they are.
func lookUp(table []uint32, key int64) int64 {
	if key > int64(len(table)) {
		return key
	}
	return int64(table[key-1])
}
