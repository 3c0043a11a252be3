package line

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
)

// bitset is a set of small numbers that can count a range quickly.
type bitset struct{ blocks []block }

const blockBits = 4096

type block struct {
	count int64
	words *[blockBits / 64]uint64 // nil while the block is empty
}

// parseBitmap reads a Redis bitmap, in which the highest bit of a byte comes first.
func parseBitmap(bitmap string) (b bitset) {
	for i := range len(bitmap) {
		for rest := bitmap[i]; rest != 0; rest &= rest - 1 {
			b.set(int64(8*i+7-bits.TrailingZeros8(rest)), true)
		}
	}
	return b
}

// bitmap is the reverse of parseBitmap.
func (b *bitset) bitmap() []byte {
	const blockBytes = blockBits / 8
	out := make([]byte, blockBytes*len(b.blocks))
	for i, in := range b.blocks {
		for j := 0; in.count > 0 && j < len(in.words); j++ {
			binary.BigEndian.PutUint64(out[blockBytes*i+8*j:], bits.Reverse64(in.words[j]))
		}
	}
	return bytes.TrimRight(out, "\x00")
}

func (b *bitset) has(n int64) bool {
	if n/blockBits >= int64(len(b.blocks)) {
		return false
	}
	words := b.blocks[n/blockBits].words
	return words != nil && words[n%blockBits/64]>>(n%64)&1 == 1
}

func (b *bitset) set(n int64, member bool) {
	if b.has(n) == member {
		return
	}
	for n/blockBits >= int64(len(b.blocks)) {
		b.blocks = append(b.blocks, block{})
	}
	in := &b.blocks[n/blockBits]
	if in.words == nil {
		in.words = new([blockBits / 64]uint64)
	}
	in.words[n%blockBits/64] ^= 1 << (n % 64)
	if in.count++; !member {
		in.count -= 2
	}
}

// count counts the members that are at least from and less than to.
func (b *bitset) count(from, to int64) (count int64) {
	for i := from / blockBits; i < min(to/blockBits, int64(len(b.blocks))); i++ {
		count += b.blocks[i].count
	}
	return count + b.countInBlock(to) - b.countInBlock(from)
}

// countInBlock counts the members of n's block that are less than n.
func (b *bitset) countInBlock(n int64) int64 {
	if n/blockBits >= int64(len(b.blocks)) || b.blocks[n/blockBits].words == nil {
		return 0
	}
	words, last := b.blocks[n/blockBits].words, n%blockBits/64
	count := bits.OnesCount64(words[last] & (1<<(n%64) - 1))
	for _, word := range words[:last] {
		count += bits.OnesCount64(word)
	}
	return int64(count)
}

func (b *bitset) all() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for i, in := range b.blocks {
			for j := 0; in.count > 0 && j < len(in.words); j++ {
				for rest := in.words[j]; rest != 0; rest &= rest - 1 {
					if !yield(int64(i*blockBits + j*64 + bits.TrailingZeros64(rest))) {
						return
					}
				}
			}
		}
	}
}
