package line

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"flashgate/tier"
)

// weightedDraw gives the indexes of places with these weights, less 1, in the order of the draw.
type weightedDraw func(seed int, weights []tier.Chances) []int

func realWeightedDraw(seed int, weights []tier.Chances) (order []int) {
	chances := []byte{0}
	for _, weight := range weights {
		chances = append(chances, byte(weight))
	}
	for _, index := range newDraw(fmt.Sprint(evenSeed, seed), int64(len(weights)), &bitset{}, weightsIn(string(chances))).indexAt {
		order = append(order, int(index)-1)
	}
	return order
}

// drawByKeys sorts the places by a random key. With exponential keys over the weight, that is a fair weighted draw.
func drawByKeys(key func(random *rand.Rand, weight float64) float64) weightedDraw {
	return func(seed int, weights []tier.Chances) []int {
		random, keys, order := rand.New(rand.NewPCG(uint64(seed), 7)), make([]float64, len(weights)), make([]int, len(weights))
		for i, weight := range weights {
			keys[i], order[i] = key(random, float64(weight)), i
		}
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
		return order
	}
}

// misfitOfOrders compares how often each order of four places comes with its exact probability, in standard deviations of χ².
func misfitOfOrders(draw weightedDraw) float64 {
	const draws, orders = 30_000, 24
	weights, counts := []tier.Chances{3, 1, 5, 1}, map[[4]int]float64{}
	for seed := range draws {
		counts[[4]int(draw(seed, weights))]++
	}
	chiSquared := -float64(draws)
	for order, count := range counts {
		expected, lots := float64(draws), 10.0
		for _, place := range order {
			expected, lots = expected*float64(weights[place])/lots, lots-float64(weights[place])
		}
		chiSquared += count * count / expected
	}
	return (chiSquared - (orders - 1)) / math.Sqrt(2*(orders-1))
}

// misfitOfShares is the worst deviation of a weight's share of 100 units among 1,000 places. A place with weight w goes
// without with a probability close to tʷ, where t is such that the winners come to 100.
func misfitOfShares(draw weightedDraw) (worst float64) {
	const draws, units = 400, 100
	places := map[tier.Chances]int{1: 700, 2: 150, 3: 140, 100: 10}
	var weights []tier.Chances
	for _, weight := range []tier.Chances{2, 1, 100, 3} {
		weights = append(weights, slices.Repeat([]tier.Chances{weight}, places[weight])...)
	}
	won := map[tier.Chances]float64{}
	for seed := range draws {
		for _, place := range draw(seed, weights)[:units] {
			won[weights[place]]++
		}
	}
	winners := func(weight tier.Chances, t float64) float64 {
		return float64(places[weight]) * (1 - math.Pow(t, float64(weight)))
	}
	t := 1.0
	for winners(1, t)+winners(2, t)+winners(3, t)+winners(100, t) < units {
		t -= 1e-5
	}
	for weight := range places {
		expected := draws * winners(weight, t)
		worst = max(worst, math.Abs(won[weight]-expected)/math.Sqrt(expected))
	}
	return worst
}

func TestEachWeightGivesItsShareAndBiasedDrawsAreNoticed(t *testing.T) {
	t.Parallel()
	const bound = 4
	for name, draw := range map[string]weightedDraw{
		"the room's draw":  realWeightedDraw,
		"another fair one": drawByKeys(func(random *rand.Rand, weight float64) float64 { return random.ExpFloat64() / weight }),
	} {
		if orders, shares := misfitOfOrders(draw), misfitOfShares(draw); orders > bound || shares > bound {
			t.Errorf("%s is %.1f standard deviations from fair in its orders, and %.1f in its shares", name, orders, shares)
		}
	}
	for name, key := range map[string]func(*rand.Rand, float64) float64{
		"ignores the weights":           func(random *rand.Rand, _ float64) float64 { return random.ExpFloat64() },
		"gives each one lot more":       func(random *rand.Rand, weight float64) float64 { return random.ExpFloat64() / (weight + 1) },
		"favours heavy places a little": func(random *rand.Rand, weight float64) float64 { return random.ExpFloat64() / math.Pow(weight, 1.1) },
	} {
		if orders, shares := misfitOfOrders(drawByKeys(key)), misfitOfShares(drawByKeys(key)); orders <= bound || shares <= bound {
			t.Errorf("a draw that %s passes, at %.1f and %.1f standard deviations", name, orders, shares)
		}
	}
	if got := misfitOfOrders(drawByKeys(func(random *rand.Rand, weight float64) float64 { return random.Float64() / weight })); got <= bound {
		t.Errorf("a draw that divides a uniform number by the weight passes, at %.1f standard deviations", got)
	}
}

// Gateways of two releases share a line during an upgrade.
func TestASeedAndWeightsAlwaysGiveTheSameOrder(t *testing.T) {
	t.Parallel()
	if got := realWeightedDraw(1, []tier.Chances{1, 3, 1, 100, 3, 1, 2, 1}); !slices.Equal(got, []int{3, 4, 7, 6, 1, 2, 5, 0}) {
		t.Errorf("got %v", got)
	}
}
