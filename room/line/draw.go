package line

import (
	"crypto/sha256"
	"math/rand/v2"
	"strings"
)

// evenSeed begins the seed of a draw that also shuffles the places behind it, so that coming first gains them nothing. A
// seed without it leaves them in order of arrival.
const evenSeed = "even-"

// draw turns the index of a place, which counts from 1 in order of arrival, into its position. The zero draw keeps that order.
type draw struct {
	indexAt    []uint32 // by position, less 1
	positionOf []uint32 // by index, less 1
}

// newDraw shuffles the early places, and lines those that are late up behind them. Every gateway, of any release, must
// get the same order from a seed, so the shuffle is spelt out here and takes only ChaCha8's specified stream. Reducing
// 64 random bits to a position favours none by more than a part in 10¹².
func newDraw(seed string, early int64, late *bitset) draw {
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
	}
	lineUp(false, true)
	lineUp(true, strings.HasPrefix(seed, evenSeed))
	for i, index := range d.indexAt {
		d.positionOf[index-1] = uint32(i + 1)
	}
	return d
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
