package sheet

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"flashgate/admin/draft"
)

// spelling is how one file writes dates and numbers, as far as its cells or the options show it.
type spelling struct {
	dates   dateSpelling
	numbers numberSpelling
}

func newSpelling(options Options, sales []*Sale) *spelling {
	s := &spelling{dates: dateSpelling{option: options.Dates}, numbers: numberSpelling{option: options.Decimal}}
	for _, sale := range sales {
		var code string
		for cell := range sale.cells() {
			if cell.column.Name == "currency" {
				code = cell.text
			}
		}
		for cell := range sale.cells() {
			switch cell.column.Kind {
			case draft.Time:
				s.dates.learn(cell)
			case draft.Money, draft.Whole:
				s.numbers.learn(cell, code)
			}
		}
	}
	return s
}

var (
	failedFormula = regexp.MustCompile(`^(#[\p{Lu}¡¿/0]+[!?]|#N/[AD]|#NV|#{3,}|Err:\d{3})$`)
	scientific    = regexp.MustCompile(`^\d([.,]\d+)?[Ee]\+\d+$`)
	// shortDate is what Excel makes of a size such as 1-2 or 3/4.
	shortDate = regexp.MustCompile(`^\d\d?(-|\. )(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)$`)

	errFormula    = errors.New("which a spreadsheet shows in place of a value; mend its formula, or widen the column")
	errScientific = errors.New("a number that the spreadsheet has shortened; format the column as text, and enter the value again")
	errShortDate  = errors.New("which the spreadsheet has taken for a date; format the column as text, and enter the value again")
)

// respell rewrites a cell's text. It leaves a text that it does not know to the config's checks, which say what is wanted.
// An error goes on from the cell's text: "which …".
func (s *spelling) respell(c *cell) error {
	switch kind := c.column.Kind; {
	case failedFormula.MatchString(c.text):
		return errFormula
	case kind != draft.Text && scientific.MatchString(c.text):
		return errScientific
	case c.column.key == variantID && shortDate.MatchString(c.text):
		return errShortDate
	case kind == draft.Time:
		return s.dates.respell(c)
	case kind == draft.Money, kind == draft.Whole:
		return s.numbers.respell(c)
	case kind == draft.Switch:
		c.text = cmp.Or(switches[strings.ToLower(c.text)], c.text)
	}
	return c.column.Check(c.text)
}

// switches has what spreadsheets write, in the languages that are built in.
var switches = map[string]string{
	"true": "true", "yes": "true", "y": "true", "on": "true", "1": "true",
	"wahr": "true", "ja": "true", "vrai": "true", "oui": "true", "verdadero": "true", "sí": "true",
	"false": "false", "no": "false", "n": "false", "off": "false", "0": "false",
	"falsch": "false", "nein": "false", "faux": "false", "non": "false", "falso": "false",
}

// keptAsText matches the two ways of keeping a spreadsheet from making a number of 0042: ="0042" and '0042.
var keptAsText = regexp.MustCompile(`^(?:="([^"]*)"|'(\d+))$`)

func unwrap(written string) string { return keptAsText.ReplaceAllString(written, "$1$2") }

// notes tell of the first date and the first number that another cell has settled.
func (s *spelling) notes() Remarks { return append(s.dates.note, s.numbers.note...) }
