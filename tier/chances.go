package tier

import (
	"fmt"
	"strconv"
	"strings"
)

// Chances say how a buyer fares in a draw: a weight from 1 to MaxWeight, First, Last or None. Their numbers are stored.
type Chances uint8

// The chances that have a name.
const (
	One   Chances = 1   // of a buyer who is in no tier
	First Chances = 101 // before all others
	Last  Chances = 102 // behind all others
	None  Chances = 103 // not eligible
)

// MaxWeight is the most chances that a number can give.
const MaxWeight = 100

var chanceWords = map[Chances]string{First: "first", Last: "last", None: "none"}

// ParseChances reads a weight or one of the three words.
func ParseChances(text string) (Chances, error) {
	for chances, word := range chanceWords {
		if strings.EqualFold(text, word) {
			return chances, nil
		}
	}
	weight, err := strconv.Atoi(text)
	if err != nil || weight < 1 || weight > MaxWeight {
		return 0, fmt.Errorf("write a whole number from 1 to %d, or first, last or none", MaxWeight)
	}
	return Chances(weight), nil
}

func (c Chances) String() string {
	if word, named := chanceWords[c]; named {
		return word
	}
	return strconv.Itoa(int(c))
}

// Band is a part of a line. All of a lower band come before any of a higher one.
type Band uint8

// The bands, in their order.
const (
	Front Band = iota
	Middle
	Back
)

// Band is where a buyer with these chances stands.
func (c Chances) Band() Band {
	switch c {
	case First:
		return Front
	case Last, None:
		return Back
	default:
		return Middle
	}
}

// Weight is what a buyer counts for in the draw, against the others of the same band.
func (c Chances) Weight() int {
	if c < One || c > MaxWeight {
		return 1
	}
	return int(c)
}

// MarshalJSON writes a number or a word, as the file does.
func (c Chances) MarshalJSON() ([]byte, error) {
	if c > MaxWeight {
		return strconv.AppendQuote(nil, c.String()), nil
	}
	return []byte(c.String()), nil
}

// UnmarshalJSON is ParseChances.
func (c *Chances) UnmarshalJSON(text []byte) (err error) {
	*c, err = ParseChances(strings.Trim(string(text), `"`))
	return err
}
