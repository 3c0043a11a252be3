package line

import "flashgate/room"

// gap is the end of a time in which nobody called Redis, with the counters as they then stood. Redis can only have gone
// back in such a time.
type gap struct{ endedAt, taken, lastPass int64 }

// gaps has the oldest first.
type gaps []gap

func parseGaps(record words) (all gaps) {
	for record != "" {
		all = append(all, gap{endedAt: record.number(), taken: record.number(), lastPass: record.number()})
		record.next() // the version, which only Redis compares
	}
	return all
}

// lost reports whether Redis forgot having given out the ticket. It may since have given its number to somebody else.
func (all gaps) lost(t *room.Ticket) bool {
	for i := len(all) - 1; i >= 0 && t.IssuedAt < all[i].endedAt; i-- {
		if t.Number > all[i].taken || t.Number == 0 && t.Pass > all[i].lastPass {
			return true
		}
	}
	return false
}
