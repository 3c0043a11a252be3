package brand

import (
	"encoding/hex"
	"fmt"
	"math"
	"strings"
)

// Colour is red, green and blue.
type Colour [3]byte

// leastContrast is what WCAG AA asks of text.
const leastContrast = 4.5

var (
	black, white = Colour{}, Colour{0xff, 0xff, 0xff}
	// darkestGround is the darkest of the backgrounds on which the pages write in the accent.
	darkestGround = Colour{0xee, 0xeb, 0xe6}
)

// ParseColour takes #rgb and #rrggbb.
func ParseColour(text string) (_ Colour, valid bool) {
	digits, hasSign := strings.CutPrefix(text, "#")
	if len(digits) == 3 {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	channels, err := hex.DecodeString(digits)
	if !hasSign || err != nil || len(channels) != len(Colour{}) {
		return Colour{}, false
	}
	return Colour(channels), true
}

func (c Colour) String() string { return fmt.Sprintf("#%x", c[:]) }

// TextOn is the colour for text on c. Black is readable wherever white is not.
func (c Colour) TextOn() Colour {
	if contrast(c, white) >= leastContrast {
		return white
	}
	return black
}

// AsText is c, darkened as far as text on the pages' light backgrounds needs.
func (c Colour) AsText() Colour {
	shade := c
	for percent := 99; contrast(shade, darkestGround) < leastContrast; percent-- {
		for i, channel := range c {
			shade[i] = byte(int(channel) * percent / 100)
		}
	}
	return shade
}

// Variables are the CSS declarations that make the colour the accent of a card.
func (c Colour) Variables() string {
	return fmt.Sprintf("--flash-accent:%s;--flash-on-accent:%s;--flash-accent-text:%s", c, c.TextOn(), c.AsText())
}

// contrast and luminance are as WCAG 2 defines them.
func contrast(a, b Colour) float64 {
	first, second := a.luminance()+0.05, b.luminance()+0.05
	return max(first, second) / min(first, second)
}

func (c Colour) luminance() (sum float64) {
	for i, weight := range [...]float64{0.2126, 0.7152, 0.0722} {
		if level := float64(c[i]) / 255; level <= 0.04045 {
			sum += weight * level / 12.92
		} else {
			sum += weight * math.Pow((level+0.055)/1.055, 2.4)
		}
	}
	return sum
}
