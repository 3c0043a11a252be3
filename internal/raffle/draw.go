package raffle

import (
	"bufio"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"flashgate/internal/sale"
	"flashgate/tier"
)

// drawFormat names the document, and the way in which Order reads it.
const drawFormat = 1

// MaxDrawSize bounds a draw's JSON, in bytes.
const MaxDrawSize = 128 << 20

// NewSeed is the secret from which a raffle will be drawn.
func NewSeed() string { return rand.Text() }

// HashOf is what is published of a seed before the draw.
func HashOf(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return hex.EncodeToString(sum[:])
}

// Draw is all that decides a raffle, and names nobody. It is published, and docs/raffles.md says how to redo it.
type Draw struct {
	Format   int    `json:"format"`
	SaleID   string `json:"sale_id"`
	SeedHash string `json:"seed_hash"`
	Seed     string `json:"seed"`
	// Stock is each variant's at the time of the draw.
	Stock  map[string]int64 `json:"stock"`
	Wishes []Wish           `json:"wishes"`
	// Entries has, for the entry with the number N, its place in Wishes at N-1. Places count from 1, and 0 is a withdrawn entry.
	Entries []uint32 `json:"entries"`

	places map[Wish]uint32
}

// NewDraw has no entries yet.
func NewDraw(terms *sale.Terms, seed string) *Draw {
	d := &Draw{
		Format: drawFormat, SaleID: terms.ID, SeedHash: HashOf(seed), Seed: seed,
		Stock: map[string]int64{}, Wishes: []Wish{}, Entries: []uint32{}, places: map[Wish]uint32{},
	}
	for _, variant := range terms.Variants {
		d.Stock[variant.ID] = variant.Stock
	}
	return d
}

// Add takes entries in the order of their numbers.
func (d *Draw) Add(number int64, wish Wish) {
	if d.places[wish] == 0 && wish.Quantity > 0 {
		d.Wishes = append(d.Wishes, wish)
		d.places[wish] = uint32(len(d.Wishes))
	}
	d.Entries = append(d.Entries, make([]uint32, int(number)-len(d.Entries))...)
	d.Entries[number-1] = d.places[wish]
}

// WishOf is false for a number that no entry has, or that of a withdrawn one.
func (d *Draw) WishOf(number int64) (Wish, bool) {
	if number < 1 || number > int64(len(d.Entries)) || d.Entries[number-1] == 0 {
		return Wish{}, false
	}
	return d.Wishes[d.Entries[number-1]-1], true
}

// Check finds what is wrong with a draw that came from elsewhere.
func (d *Draw) Check() error {
	switch {
	case d.Format != drawFormat:
		return fmt.Errorf("it is no draw of format %d, the only one that this flashgate knows", drawFormat)
	case HashOf(d.Seed) != d.SeedHash:
		return errors.New("its seed does not have the hash that it names")
	case slices.ContainsFunc(d.Wishes, func(w Wish) bool { return w.Quantity < 1 || w.Chances == 0 || w.Chances == tier.None }):
		return errors.New("one of its wishes has no quantity or no chances")
	case slices.ContainsFunc(d.Entries, func(place uint32) bool { return int(place) > len(d.Wishes) }):
		return errors.New("one of its entries names a wish that it does not list")
	}
	return nil
}

// key depends on every entry, so that even one who knows the seed cannot tell a number's luck before entries close.
func (d *Draw) key() [sha256.Size]byte {
	sum := sha256.New()
	text := bufio.NewWriter(sum)
	_, _ = text.WriteString(d.Seed + "\n")
	ends := make([]string, len(d.Wishes))
	for i, wish := range d.Wishes {
		ends[i] = fmt.Sprintf(",%s,%s,%d\n", wish.Chances, wish.Variant, wish.Quantity)
	}
	for i, place := range d.Entries {
		if place > 0 {
			_, _ = text.Write(append(strconv.AppendInt(text.AvailableBuffer(), int64(i+1), 10), ends[place-1]...))
		}
	}
	_ = text.Flush() // a hash takes whatever it is given
	return [sha256.Size]byte(sum.Sum(nil))
}

// Order lists the entries' numbers as they are drawn.
func (d *Draw) Order() []uint32 {
	byChances := map[tier.Chances][]uint32{}
	for i, place := range d.Entries {
		if place > 0 {
			chances := d.Wishes[place-1].Chances
			byChances[chances] = append(byChances[chances], uint32(i+1))
		}
	}
	var weighted []pile
	for weight := tier.Chances(1); weight <= tier.MaxWeight; weight++ {
		if numbers := byChances[weight]; len(numbers) > 0 {
			weighted = append(weighted, pile{uint64(weight), numbers})
		}
	}
	random, order := &stream{key: d.key()}, make([]uint32, 0, len(d.Entries))
	for _, piles := range [][]pile{{{1, byChances[tier.First]}}, weighted, {{1, byChances[tier.Last]}}} {
		order = drawAll(order, piles, random.below)
	}
	return order
}
