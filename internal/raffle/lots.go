package raffle

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
)

// The draw uses only whole numbers and SHA-256, so that it comes out the same on any machine and in any language.

// pile holds the entries that have the same number of lots each.
type pile struct {
	weight  uint64
	numbers []uint32
}

func (p *pile) lots() uint64 { return p.weight * uint64(len(p.numbers)) }

// drawAll picks one of all the lots, takes its entry out with its other lots, and goes on until none is left.
func drawAll(order []uint32, piles []pile, below func(uint64) uint64) []uint32 {
	var lots uint64
	for i := range piles {
		lots += piles[i].lots()
	}
	for lots > 0 {
		lot, from := below(lots), &piles[0]
		for i := 1; lot >= from.lots(); i++ {
			lot, from = lot-from.lots(), &piles[i]
		}
		picked, last := lot/from.weight, len(from.numbers)-1
		order = append(order, from.numbers[picked])
		from.numbers[picked], from.numbers, lots = from.numbers[last], from.numbers[:last], lots-from.weight
	}
	return order
}

// stream makes random numbers from a key: the first 8 bytes of the hash of the key and a counter.
type stream struct {
	key     [sha256.Size]byte
	counter uint64
}

// below skips the highest values, which would favour the low results.
func (s *stream) below(bound uint64) uint64 {
	for {
		var input [sha256.Size + 8]byte
		binary.BigEndian.PutUint64(input[copy(input[:], s.key[:]):], s.counter)
		s.counter++
		sum := sha256.Sum256(input[:])
		if value := binary.BigEndian.Uint64(sum[:]); value < math.MaxUint64/bound*bound {
			return value % bound
		}
	}
}
