package raffle

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"flashgate/internal/sale"
	"flashgate/tier"
)

func drawOf(seed string, wishes ...Wish) *Draw {
	d := NewDraw(&sale.Terms{ID: "drop"}, seed)
	for i, wish := range wishes {
		d.Add(int64(i+1), wish)
	}
	return d
}

// Published draws must verify for ever. The order below comes from another program, written from docs/raffles.md.
func TestADrawComesOutAsTheManualSays(t *testing.T) {
	five := []Wish{{"42", 1, 1}, {"43", 2, 3}, {"42", 1, tier.First}, {"42", 1, tier.Last}, Withdrawal}
	packed, err := drawOf("SEED", slices.Repeat(five, 3)[:14]...).Pack()
	if err != nil {
		t.Fatal(err)
	}
	text, err := Unpack(packed)
	if err != nil {
		t.Fatal(err)
	}
	read, err := ParseDraw(text)
	if want := []uint32{3, 8, 13, 6, 2, 1, 7, 11, 12, 9, 14, 4}; err != nil || !slices.Equal(read.Order(), want) {
		t.Fatalf("got %v, %v; want %v", read.Order(), err, want)
	}
}

func TestAnyChangeOfTheListChangesTheDraw(t *testing.T) {
	crowd := slices.Repeat([]Wish{{"", 1, 1}}, 50)
	before := drawOf("SEED", crowd...).Order()
	crowd[49].Quantity = 2
	if slices.Equal(before, drawOf("SEED", crowd...).Order()) {
		t.Error("somebody who knows the seed could tell each number's luck before the entries close")
	}
}

// firstPicks counts how often each entry is drawn first, and gives the worst distance from its share in standard deviations.
func firstPicks(weights []float64, draw func(round int) []uint32) (worst float64) {
	const rounds = 6000
	firsts, total := make([]float64, len(weights)), 0.0
	for round := range rounds {
		firsts[draw(round)[0]-1]++
	}
	for _, weight := range weights {
		total += weight
	}
	for i, weight := range weights {
		share := weight / total
		worst = max(worst, math.Abs(firsts[i]-rounds*share)/math.Sqrt(rounds*share*(1-share)))
	}
	return worst
}

func TestEachWeightGivesItsShare(t *testing.T) {
	const bound = 4
	weights := []float64{1, 3, 1, 10, 3, 1, 2}
	var wishes []Wish
	for _, weight := range weights {
		wishes = append(wishes, Wish{"", 1, tier.Chances(weight)})
	}
	if worst := firstPicks(weights, func(round int) []uint32 { return drawOf(fmt.Sprint(round), wishes...).Order() }); worst > bound {
		t.Errorf("an entry is %.1f standard deviations from its share", worst)
	}

	random := rand.New(rand.NewPCG(1, 2))
	for name, below := range map[string]func(uint64) uint64{
		"never picks the last lot": func(lots uint64) uint64 { return random.Uint64N(max(1, lots-1)) },
		"leans to the low lots":    func(lots uint64) uint64 { return random.Uint64N(32) % lots },
	} {
		if firstPicks(weights, func(int) []uint32 {
			return drawAll(nil, []pile{{1, []uint32{1, 3, 6}}, {2, []uint32{7}}, {10, []uint32{4}}, {3, []uint32{2, 5}}}, below)
		}) <= bound {
			t.Errorf("the test does not notice a draw that %s", name)
		}
	}
}

func TestEachOrderOfEqualEntriesIsAsLikely(t *testing.T) {
	const rounds, orders = 12000, 24
	counts := map[string]float64{}
	for round := range rounds {
		counts[fmt.Sprint(drawOf(fmt.Sprint(round), slices.Repeat([]Wish{{"", 1, tier.Last}}, 4)...).Order())]++
	}
	var chiSquare float64
	for _, count := range counts {
		off := count - rounds/orders
		chiSquare += off * off / (rounds / orders)
	}
	// With 23 degrees of freedom, a fair draw passes 49.7 once in a thousand times.
	if len(counts) != orders || chiSquare > 49.7 {
		t.Errorf("%d orders came out, with a chi-square of %.1f", len(counts), chiSquare)
	}
}

func TestTheListServesAsAWalkFromItsTopWould(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		wishes := make([]Wish, 1+random.IntN(60))
		for i := range wishes {
			wishes[i] = Wish{[]string{"a", "b"}[random.IntN(2)], random.Int64N(4), []tier.Chances{1, 5, tier.First, tier.Last}[random.IntN(4)]}
		}
		draw, served, remaining := drawOf(fmt.Sprint(seed), wishes...), map[int64]bool{}, map[string]int64{}
		order, list := draw.Order(), draw.List(nil)
		if !slices.IsSortedFunc(order, func(a, b uint32) int { return int(wishes[a-1].Chances.Band()) - int(wishes[b-1].Chances.Band()) }) {
			t.Fatalf("seed %d: first and last are mixed with the others", seed)
		}
		for step := range 20 {
			remaining[[]string{"a", "b"}[random.IntN(2)]] += random.Int64N(5)
			limit, before := 1+random.IntN(4), maps.Clone(remaining)
			var want []int64
			waiting := map[string]bool{}
			for _, number := range order {
				if wish := wishes[number-1]; !served[int64(number)] && wish.Quantity <= remaining[wish.Variant] && len(want) < limit {
					want, served[int64(number)] = append(want, int64(number)), true
					remaining[wish.Variant] -= wish.Quantity
				} else if !served[int64(number)] {
					waiting[wish.Variant] = true
				}
			}
			got := list.Next(before, limit)
			for _, number := range got {
				list.Remove(number)
			}
			if !slices.Equal(got, want) || !maps.Equal(list.Wanted(), waiting) {
				t.Fatalf("seed %d, step %d: %v win and %v are wanted; want %v and %v", seed, step, got, list.Wanted(), want, waiting)
			}
			if random.IntN(5) == 0 {
				list = draw.List(served) // as another worker would
			}
		}
	}
}

func TestADrawFromElsewhereIsChecked(t *testing.T) {
	for name, spoil := range map[string]func(*Draw){
		"another seed":    func(d *Draw) { d.Seed = "OTHER" },
		"a later format":  func(d *Draw) { d.Format++ },
		"an unknown wish": func(d *Draw) { d.Entries[0] = 2 },
		"no quantity":     func(d *Draw) { d.Wishes[0].Quantity = 0 },
		"no chances":      func(d *Draw) { d.Wishes[0].Chances = 0 },
	} {
		d := drawOf("SEED", Wish{"", 1, 1})
		if err := d.Check(); err != nil {
			t.Fatal(err)
		}
		if spoil(d); d.Check() == nil {
			t.Errorf("a draw with %s passes", name)
		}
	}
}
