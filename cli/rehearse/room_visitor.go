package rehearse

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"flashgate/internal/reply"
	"flashgate/room"
)

const (
	// minPoll keeps a wrong poll_seconds from making a busy loop.
	minPoll = 50 * time.Millisecond
	// Of so many requests of a script's account, one asks for a place without the ticket.
	rejoinEvery = 10
	// endKnownWithin is how long a pass that has ended may still work at another gateway.
	endKnownWithin = 3 * time.Second
)

// placeDocument is the part of a place that the crowd acts on.
type placeDocument struct {
	State       room.State `json:"state"`
	Ticket      string     `json:"ticket"`
	PollSeconds float64    `json:"poll_seconds"`
	Ahead       int64      `json:"ahead"`
	SoldOut     bool       `json:"sold_out"`
}

// saysMissed reports whether the answer ends a place for its missed turns.
func (a *answer) saysMissed() bool {
	var problem struct {
		Missed bool `json:"missed"`
	}
	return a.is(reply.NoPlace) && json.Unmarshal(a.body, &problem) == nil && problem.Missed
}

// waiter is one buyer in a room. Only one goroutine uses it.
type waiter struct {
	crowd *RoomCrowd
	place *place
	// header signs the buyer in, and gives its address.
	header http.Header

	ticket        string
	waitingTicket string // the last one from before the pass
	pollAt        time.Time
	nudged        <-chan struct{}
	hasPass       bool
	missed        bool
	soldOut       bool
}

func (w *waiter) bareRequest(method string) request {
	return request{method: method, toRoom: true, path: "/place", header: w.header.Clone()}
}

func (w *waiter) placeRequest(method string) request {
	ask := w.bareRequest(method)
	if w.ticket != "" {
		ask.header.Set(room.TicketHeader, w.ticket)
	}
	return ask
}

func (w *waiter) tokenRequest() request {
	ask := w.placeRequest(http.MethodPost)
	ask.toRoom, ask.path = false, "/tokens"
	return ask
}

// follow acts on what an answer says of the place.
func (w *waiter) follow(got *answer) {
	w.missed = got.saysMissed()
	if got.ticket != "" {
		w.ticket = got.ticket
	}
	if got.status == http.StatusCreated || got.place != nil && got.place.State == room.Admitted {
		w.hasPass = true
		w.crowd.line.locked(func() { w.place.admitted = got.received })
	} else if got.place != nil {
		w.waitingTicket, w.soldOut = w.ticket, got.place.SoldOut
		w.pollAt = got.received.Add(max(time.Duration(got.place.PollSeconds*float64(time.Second)), minPoll))
	}
}

// askPlace fails if the place is gone without a reason, since the record then says nothing about the line.
func (w *waiter) askPlace(ctx context.Context, step Step, method string) (*answer, error) {
	w.nudged = w.crowd.upcoming()
	got, err := w.crowd.insist(ctx, step, w.placeRequest(method))
	switch {
	case err != nil:
		return nil, err
	case got.saysMissed():
	case got.place == nil:
		return nil, got.unexpected()
	case got.place.State == room.Over:
		return nil, fmt.Errorf("%s says that the sale has ended", got.url)
	}
	w.follow(&got)
	return &got, nil
}

func (w *waiter) join(ctx context.Context) error {
	asked := time.Now()
	got, err := w.askPlace(ctx, Join, http.MethodPost)
	if err == nil {
		w.crowd.line.join(w.place, asked, got)
	}
	return err
}

// poll waits for as long as the last answer said, or until the crowd is nudged.
func (w *waiter) poll(ctx context.Context) error {
	select {
	case <-time.After(time.Until(w.pollAt)):
	case <-w.nudged:
	case <-ctx.Done():
		return ctx.Err()
	}
	got, err := w.askPlace(ctx, Poll, http.MethodGet)
	if err == nil {
		w.crowd.line.hear(w.place, got)
	}
	return err
}

// push is one request of a script, which ignores poll_seconds and Retry-After, and so any refusal.
func (w *waiter) push(ctx context.Context, number int) error {
	if err := sleep(ctx, w.crowd.ScriptPause); err != nil {
		return err
	}
	step, ask := Poll, w.placeRequest(http.MethodGet)
	switch {
	case number%rejoinEvery == 0:
		step, ask = Join, w.bareRequest(http.MethodPost)
	case number%3 == 0:
		step, ask = Token, w.tokenRequest()
	case number%3 == 1:
		ask.method = http.MethodPost
	}
	got, err := w.crowd.try(ctx, step, ask)
	if err != nil || got.saysNothing() {
		return ctx.Err()
	}
	if got.is(reply.NoPlace) && !got.saysMissed() {
		return got.unexpected()
	}
	w.follow(&got)
	if step != Join {
		w.crowd.line.hear(w.place, &got)
	}
	return nil
}

// stay asks until the buyer is let in or has no more to wait for.
func (w *waiter) stay(ctx context.Context) (err error) {
	for number := 1; err == nil && !w.hasPass; number++ {
		switch {
		case w.missed:
			return nil
		case w.crowd.isOver(w):
			return w.leave(ctx)
		case w.place.kind == Script:
			err = w.push(ctx, number)
		default:
			err = w.poll(ctx)
		}
	}
	if err != nil {
		return err
	}
	select {
	case <-w.crowd.mayBuy:
		return w.buy(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *waiter) leave(ctx context.Context) error {
	if w.soldOut {
		w.crowd.line.refuse(w.place.buyer, reply.SoldOut.String())
	}
	_, err := w.crowd.insist(ctx, Leave, w.placeRequest(http.MethodDelete))
	return err
}

func (w *waiter) buy(ctx context.Context) error {
	began := time.Now()
	outcome, err := w.order(ctx)
	if err != nil {
		return err
	}
	won := madeOrder(outcome)
	w.crowd.line.locked(func() {
		w.place.buying, w.place.bought, w.place.won = began, time.Now(), won
		if !won {
			w.place.refusal = outcome
		}
	})
	if !won || w.waitingTicket == "" {
		return nil
	}
	return w.tryOldTicket(ctx)
}

// tryOldTicket sends a copy of the ticket from before the pass, which must be worth nothing once every gateway has heard
// of the order.
func (w *waiter) tryOldTicket(ctx context.Context) error {
	w.ticket = w.waitingTicket
	for heardBy := time.Now().Add(endKnownWithin); ; {
		isLate := time.Now().After(heardBy)
		got, err := w.crowd.insist(ctx, Poll, w.placeRequest(http.MethodGet))
		if err != nil || got.place == nil || got.place.State != room.Admitted {
			return err
		} else if isLate {
			w.crowd.line.locked(func() { w.place.admittedAgain = true })
			return nil
		}
		if err := sleep(ctx, endKnownWithin/10); err != nil {
			return err
		}
	}
}

// order returns the outcome of the purchase, or that of the request for a token if there was none.
func (w *waiter) order(ctx context.Context) (string, error) {
	got, err := w.crowd.insist(ctx, Token, w.tokenRequest())
	if err != nil || got.is(reply.InLine) {
		return got.outcome, err
	}
	held, err := w.crowd.readToken(&got, w.place.buyer)
	if held == nil {
		return got.outcome, err
	}
	return w.crowd.purchase(ctx, Purchase, held, 1)
}
