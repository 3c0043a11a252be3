package salecache

import (
	"slices"
	"time"

	"flashgate/internal/sale"
)

// A gateway knows a series only by the ids of its dates.

// datesBySeries groups the sales that are dates.
func datesBySeries(sales map[string]*Sale) map[string][]*Sale {
	dates := map[string][]*Sale{}
	for id, s := range sales {
		if series := sale.SeriesOf(id); series != "" {
			dates[series] = append(dates[series], s)
		}
	}
	return dates
}

// IsSeries reports whether the gateway has heard of a date of this series.
func (c *Cache) IsSeries(id []byte) bool { return len((*c.dates.Load())[string(id)]) > 0 }

// AskSeries is Ask for the date that stands for a series now: the current one, or else the next, or else the last. It returns a
// date without a status only if none has one.
func (c *Cache) AskSeries(id []byte, now time.Time) *Sale {
	var chosen *Sale
	var best *sale.Status
	for _, date := range (*c.dates.Load())[string(id)] {
		if status := date.View().Status; best == nil || status != nil && comesBefore(status, best, now) {
			chosen, best = date, status
		}
	}
	if chosen == nil {
		return nil
	}
	return c.wake(chosen)
}

// OpenedDates lists the dates of a series that have begun, the latest first. It wakes none of them.
func (c *Cache) OpenedDates(id []byte, now time.Time) (opened []string) {
	for _, date := range (*c.dates.Load())[string(id)] {
		if status := date.View().Status; status == nil || !now.Before(status.Terms.StartsAt) {
			opened = append(opened, date.ID)
		}
	}
	slices.Sort(opened)
	slices.Reverse(opened)
	return opened
}

// comesBefore reports whether a shopper would rather see the one date than the other. Two are on at once only if an operator
// has made them overlap, and then the later has the fresh stock.
func comesBefore(one, other *sale.Status, now time.Time) bool {
	phase, otherPhase := phaseOf(one, now), phaseOf(other, now)
	switch {
	case phase != otherPhase:
		return phase < otherPhase
	case one.Terms.StartsAt.Equal(other.Terms.StartsAt):
		return one.Terms.ID < other.Terms.ID
	default:
		return one.Terms.StartsAt.Before(other.Terms.StartsAt) == (phase == toCome)
	}
}

type phase int

const (
	current phase = iota
	toCome
	over
)

func phaseOf(status *sale.Status, now time.Time) phase {
	switch {
	case status.State(now) == sale.Ended:
		return over
	case now.Before(status.Terms.StartsAt):
		return toCome
	default:
		return current
	}
}
