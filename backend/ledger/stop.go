package ledger

import (
	"slices"
	"time"

	"flashgate/internal/sale"
)

// A Redis that keeps losing a sale is broken, and each loss risks orders that a second failure would take for good.
const (
	maxLosses  = 3
	lossWindow = 10 * time.Minute
)

// Recovery is the record of a sale's latest stop.
type Recovery struct {
	Cause     sale.Cause `json:"cause"`
	StoppedAt time.Time  `json:"stopped_at"`
	// The next three are set when the sale is rebuilt.
	EndedAt  time.Time `json:"ended_at,omitzero"`
	Salvaged int       `json:"salvaged,omitempty"`
	Silent   []string  `json:"silent,omitempty"` // the nodes whose journals were awaited in vain
	// Losses are the times of those within lossWindow of the latest.
	Losses []time.Time `json:"losses,omitempty"`
}

// Stop notes why a locked sale stops. It reports false if the sale is stopped already, and this cause is no graver.
func (s *Sale) Stop(cause sale.Cause, now time.Time) bool {
	if !cause.Outranks(s.Stopped) {
		return false
	}
	now = now.UTC().Truncate(time.Millisecond)
	losses := slices.DeleteFunc(s.Recovery.Losses, func(at time.Time) bool { return now.Sub(at) > lossWindow })
	if cause.IsLoss() {
		if losses = append(losses, now); len(losses) >= maxLosses {
			cause = sale.LostTooOften
		}
	}
	s.Stopped, s.Recovery = cause, Recovery{Cause: cause, StoppedAt: now, Losses: losses}
	return true
}
