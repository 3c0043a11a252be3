package worker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"flashgate/backend/ledger"
)

// setLive records the live sales. Each has all its gauges from then on, and loses them when it is gone.
func (w *Worker) setLive(ids []string) {
	slices.Sort(ids)
	for _, id := range ids {
		if !w.isLive(id) {
			for _, gauges := range w.metrics.SaleGauges() {
				gauges.WithLabelValues(id)
			}
		}
	}
	for _, id := range *w.live.Swap(&ids) {
		if !w.isLive(id) {
			for _, gauges := range w.metrics.SaleGauges() {
				gauges.DeleteLabelValues(id)
			}
		}
	}
}

func (w *Worker) isLive(id string) bool {
	_, found := slices.BinarySearch(*w.live.Load(), id)
	return found
}

// measureBacklogs needs only Redis, so the gauges keep rising while the database is down. A sale with a backlog stays
// active, also while Redis cannot be read, so its gauges return to zero.
func (w *Worker) measureBacklogs(ctx context.Context) (bool, error) {
	ids := slices.DeleteFunc(w.active.list(), func(id string) bool { return !w.isLive(id) })
	backlogs, err := w.control.Stock.Backlogs(ctx, ids)
	for _, id := range ids {
		if backlog, answered := backlogs[id]; !answered || backlog > 0 {
			w.active.touch(id)
		}
	}
	for id, backlog := range backlogs {
		var oldest time.Time
		if backlog > 0 {
			var ageErr error
			oldest, ageErr = w.control.Stock.Sale(id).OldestEntry(ctx)
			err = errors.Join(err, ageErr)
		}
		w.metrics.Backlog.WithLabelValues(id).Set(float64(backlog))
		w.metrics.BacklogSeconds.WithLabelValues(id).Set(w.secondsSince(oldest))
	}
	return false, err
}

// outboxMeasurer sets the gauges of the sales that have events for the shop, or had some the last time.
func (w *Worker) outboxMeasurer() func(context.Context) (bool, error) {
	var before map[string]ledger.Undelivered
	return func(ctx context.Context) (bool, error) {
		now, err := w.control.Ledger.Undelivered(ctx)
		if err != nil {
			return false, err
		}
		for _, id := range slices.AppendSeq(slices.Collect(maps.Keys(now)), maps.Keys(before)) {
			events, undelivered := now[id]
			for gauges, value := range map[*prometheus.GaugeVec]float64{
				w.metrics.Parked: float64(events.Parked), w.metrics.WaitingEvents: float64(events.Waiting),
				w.metrics.WaitingSeconds: w.secondsSince(events.Oldest),
			} {
				// An archived sale can have events too, such as that of a late refund.
				if undelivered || w.isLive(id) {
					gauges.WithLabelValues(id).Set(value)
				} else {
					gauges.DeleteLabelValues(id)
				}
			}
		}
		before = now
		return false, nil
	}
}

func (w *Worker) secondsSince(moment time.Time) float64 {
	if moment.IsZero() {
		return 0
	}
	return w.control.Now().Sub(moment).Seconds()
}

func gaugeOf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
