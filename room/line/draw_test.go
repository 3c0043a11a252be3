package line

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// shuffle gives the position of each of n early places, by index less 1.
type shuffle func(seed string, n int64) []uint32

func realDraw(seed string, n int64) []uint32 { return newDraw(seed, n, &bitset{}, nil).positionOf }

// biasedDraw swaps each place with one that pick chooses.
func biasedDraw(pick func(random *rand.Rand, i, n int) int) shuffle {
	random := rand.New(rand.NewPCG(1, 2))
	return func(_ string, n int64) []uint32 {
		positions := make([]uint32, n)
		for i := range positions {
			positions[i] = uint32(i + 1)
		}
		for i := range positions {
			other := pick(random, i, int(n))
			positions[i], positions[other] = positions[other], positions[i]
		}
		return positions
	}
}

// deviation is how many standard deviations the χ² of counts, which should all be equal, lies above its mean.
func deviation(counts []int, freedom int) float64 {
	var total, chiSquared float64
	for _, count := range counts {
		total += float64(count)
	}
	for _, count := range counts {
		expected := total / float64(len(counts))
		chiSquared += (float64(count) - expected) * (float64(count) - expected) / expected
	}
	return (chiSquared - float64(freedom)) / math.Sqrt(2*float64(freedom))
}

// unfairness is the worse of two tests: every order of four places is as likely as any other, and in a crowd the tenth
// in which a place came says nothing of the tenth in which it ends.
func unfairness(draw shuffle) float64 {
	orders := map[string]int{}
	for seed := range 24_000 {
		orders[fmt.Sprint(draw(fmt.Sprint(seed), 4))]++
	}
	counts := make([]int, 24)
	i := 0
	for _, count := range orders {
		counts[i], i = count, i+1
	}
	const crowd = 2200
	tenths := make([]int, 100)
	for seed := range 100 {
		for index, position := range draw(fmt.Sprint(seed), crowd) {
			tenths[index*10/crowd*10+int(position-1)*10/crowd]++
		}
	}
	return max(deviation(counts, 23), deviation(tenths, 81))
}

func TestTheDrawIsFairAndBiasedOnesAreNot(t *testing.T) {
	t.Parallel()
	const bound = 5
	if got := unfairness(realDraw); got > bound {
		t.Errorf("the draw is %.1f standard deviations from fair", got)
	}
	for name, pick := range map[string]func(*rand.Rand, int, int) int{
		"swaps with any place":     func(random *rand.Rand, _, n int) int { return random.IntN(n) },
		"never leaves one as is":   func(random *rand.Rand, i, _ int) int { return random.IntN(max(i, 1)) },
		"skips one swap in twenty": func(random *rand.Rand, i, _ int) int { return max(random.IntN(i+1), i*(random.IntN(20)/19)) },
	} {
		if got := unfairness(biasedDraw(pick)); got <= bound {
			t.Errorf("a draw that %s passes, at %.1f standard deviations", name, got)
		}
	}
}

// Gateways of two releases share a line during an upgrade.
func TestASeedAlwaysGivesTheSameOrder(t *testing.T) {
	t.Parallel()
	if got := realDraw("flashgate", 8); !slices.Equal(got, []uint32{6, 7, 1, 4, 2, 3, 5, 8}) {
		t.Errorf("got %v", got)
	}
}

func TestLatePlacesLineUpBehindTheDrawInOrder(t *testing.T) {
	t.Parallel()
	late := parseBitmap("\x30\x40") // 2, 3 and 9
	d := newDraw("seed", 10, &late, nil)
	if !slices.Equal(d.indexAt[7:], []uint32{2, 3, 9}) || d.position(11) != 11 {
		t.Errorf("the order is %v", d.indexAt)
	}
	for index := int64(1); index <= 12; index++ {
		if d.index(d.position(index)) != index {
			t.Errorf("place %d has position %d, which is that of place %d", index, d.position(index), d.index(d.position(index)))
		}
	}
}

func TestABitsetCountsAsAPlainListDoes(t *testing.T) {
	t.Parallel()
	const size = 3*blockBits + 100
	random, plain := rand.New(rand.NewPCG(3, 4)), make([]bool, 2*size)
	var set bitset
	for range 2000 {
		n, member := random.Int64N(size), random.IntN(3) > 0
		set.set(n, member)
		plain[n] = member
		from := random.Int64N(size)
		to, want := from+random.Int64N(size), int64(0)
		for _, is := range plain[from:to] {
			want += flag(is)
		}
		if got := set.count(from, to); got != want || set.has(from) != plain[from] {
			t.Fatalf("from %d to %d it counts %d, want %d", from, to, got, want)
		}
	}
}
