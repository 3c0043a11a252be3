package line

import (
	"iter"
	"strings"

	"flashgate/room"
)

// loss is a time at which Redis was found to be another server, or to lack something.
type loss struct {
	at int64
	// Redis still had the numbers up to whole, and gateways knew those up to known. Those after that, up to skippedTo, may
	// have been given out in the last moment, and so were skipped.
	whole, known, skippedTo int64
}

// losses has the oldest first.
type losses []loss

func parseLosses(text string) (all losses) {
	for one := range strings.FieldsFuncSeq(text, func(letter rune) bool { return letter == ';' }) {
		record := words(one)
		all = append(all, loss{at: record.number(), whole: record.number(), known: record.number(), skippedTo: record.number()})
	}
	return all
}

// void reports whether the ticket's number was lost beyond a skip. Redis may since have given it to somebody else.
func (all losses) void(t *room.Ticket) bool {
	for i := len(all) - 1; i >= 0 && t.IssuedAt < all[i].at; i-- {
		if t.Number > all[i].skippedTo {
			return true
		}
	}
	return false
}

// took reports whether Redis has lost what it knew of the place with this number.
func (all losses) took(number int64) bool {
	for _, l := range all {
		if l.whole < number && number <= l.skippedTo {
			return true
		}
	}
	return false
}

// skipped yields the indexes of the skipped numbers in the line that begins after base.
func (all losses) skipped(base int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, l := range all {
			for number := max(l.known, base) + 1; number <= l.skippedTo; number++ {
				if !yield(number - base) {
					return
				}
			}
		}
	}
}

func (all losses) countSkipped(base int64) (count int64) {
	for _, l := range all {
		count += max(0, l.skippedTo-max(l.known, base))
	}
	return count
}
