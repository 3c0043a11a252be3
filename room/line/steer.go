package line

import (
	"context"
	"fmt"
	"time"

	"flashgate/internal/redisconn"
	"flashgate/room"
)

// lossShown is how long operators are told that Redis forgot a room.
const lossShown = time.Hour

// Change is one thing that an operator sets. The zero Change sets nothing.
type Change struct{ setting, value string }

// SetPaused stops admissions, or lets them go on.
func SetPaused(paused bool) Change { return Change{"paused", fmt.Sprint(flag(paused))} }

// SetCapacity overrides the file's capacity, until that changes.
func SetCapacity(capacity int64) Change { return Change{"capacity", fmt.Sprint(capacity)} }

// SetMessage shows a text to those who wait.
func SetMessage(text string) Change { return Change{"message", text} }

// Steer applies a change, and tells how the room then stands. Any process can call it.
func Steer(ctx context.Context, conn *redisconn.Conn, settings *room.Settings, change Change) (room.Status, error) {
	s := newStore(conn, settings.ID)
	return s.steer(ctx, settings, change)
}

func (s *store) steer(ctx context.Context, settings *room.Settings, change Change) (room.Status, error) {
	var args []any
	if change != (Change{}) {
		args = []any{change.setting, change.value}
	}
	a, err := s.run(ctx, s.scripts.steer, settings, cursor{applied: noEvents}, args...)
	if err != nil {
		return room.Status{}, err
	}
	const figures = 5
	if len(a.result) < figures {
		return room.Status{}, errMalformed
	}
	capacity, admitted, called, gaveUp, settled := number(a.result[0]), number(a.result[1]), number(a.result[2]), number(a.result[3]), number(a.result[4])
	waiting, wait := combine(a.result[figures:])
	status := room.Status{
		ID: settings.ID, Title: settings.Title, OfSale: settings.OfSale, State: phaseOf(settings, &a.view), Waiting: waiting, Inside: a.inside,
		Admitted: admitted, Abandoned: max(gaveUp, settled-called-waiting), Message: a.message, Notice: drawNotice(settings, &a.view),
	}
	if capacity > 0 {
		status.Capacity = &capacity
	}
	if status.State == room.Open && waiting == 0 && a.slots > 0 {
		wait = 0
	}
	if wait != room.Unknown {
		status.WaitSeconds = &wait
	}
	if !settings.DrawAt.IsZero() {
		status.DrawAt = settings.DrawAt.UTC().Format(time.RFC3339)
	}
	if a.lostAt != 0 && a.at-a.lostAt < lossShown.Milliseconds() {
		status.Notice = "Redis forgot this room's line at " + time.UnixMilli(a.lostAt).UTC().Format(time.RFC3339) +
			". Those who waited have taken new places. Check the room's pause, capacity and message, and Redis's persistence."
	}
	return status, nil
}

func phaseOf(settings *room.Settings, v *view) room.Phase {
	switch {
	case settings.Off(time.UnixMilli(v.at)):
		return room.Off
	case v.paused == 1:
		return room.Paused
	case v.pending == 1:
		return room.Gathering
	default:
		return room.Open
	}
}
