package line

import (
	"errors"
	"net/netip"
	"slices"

	"flashgate/internal/batch"
	"flashgate/room"
	"flashgate/tier"
)

// Why a visitor gets no place, or cannot change it.
var (
	ErrMustWait    = errors.New("the visitor cannot be let in at once")
	ErrRateLimited = errors.New("the address has taken too many places")
	ErrOverlong    = errors.New("the line has its greatest length")
	ErrBuyerLimit  = errors.New("the buyer may not have that many more units")
	ErrGone        = errors.New("the place is gone")
	ErrNotEnough   = errors.New("the units are not free")
	ErrTooOften    = errors.New("the place has changed too often")
)

// refusals are the scripts' results -1, -2 and so on.
var refusals = [...]error{ErrMustWait, ErrRateLimited, ErrOverlong, ErrBuyerLimit, ErrGone, ErrNotEnough, ErrTooOften}

// ErrAway is Redis's failure to answer a request for a place.
var ErrAway = errors.New("the line cannot be reached")

// Newcomer is a visitor without a ticket.
type Newcomer struct {
	Address netip.Addr
	Buyer   string // empty unless the room gives one place to a buyer
	Want    room.Want
	// Chances count for a new place only. A buyer's earlier place keeps its own.
	Chances tier.Chances
	// MayWait lets the visitor take a number. Without it there is only a pass at once, or the buyer's earlier place.
	MayWait bool
}

type taking struct {
	Newcomer
	exchange
}

// exchange is one ticket's part in a batch.
type exchange struct {
	ticket  room.Ticket
	refusal error
}

// Take gives the visit a ticket: for a pass, a new place, or the buyer's earlier place with the want that it has.
func (l *Line) Take(v *Visit, newcomer Newcomer) error {
	t := &taking{Newcomer: newcomer}
	t.ticket = room.Ticket{Ahead: room.Unknown, Want: newcomer.Want}
	if newcomer.Chances != tier.One {
		t.ticket.Chances = newcomer.Chances
	}
	if newcomer.Buyer != "" {
		t.ticket.Holder = room.HolderOf([]byte(newcomer.Buyer))
	}
	if err := l.taking.Do(t); err != nil {
		if l.complain(err); errors.Is(err, batch.ErrFull) {
			return err
		}
		return ErrAway
	}
	if t.refusal == nil {
		v.Done(l.now)
		v.Ticket, v.Returned, v.Address = t.ticket, false, newcomer.Address
		l.Ask(v, l.now())
	}
	return t.refusal
}

func (l *Line) takeAll(all []*taking) error {
	settings := l.Settings()
	l.mu.Lock()
	// Redis cannot know of a place that became present since the last offer.
	mayPass := flag(l.places.queued == l.places.offered)
	l.mu.Unlock()

	mayWait, buffer := make([]byte, len(all)), make([]byte, 0, 48*len(all))
	args := slices.Grow(append(addressRules(settings), lifeUnconfirmed(settings).Milliseconds(), mayPass, mayWait), 4*len(all))
	addColumn := func(appendOne func(out []byte, t *taking) []byte) {
		for _, t := range all {
			from := len(buffer)
			buffer = appendOne(buffer, t)
			args = append(args, buffer[from:])
		}
	}
	for i, t := range all {
		mayWait[i] = '0' + byte(flag(t.MayWait))
	}
	addColumn(func(out []byte, t *taking) []byte { return AddressOf(t.Address).appendTo(out) })
	addColumn(func(out []byte, t *taking) []byte { return appendHolder(out, t.ticket.Holder) })
	addColumn(func(out []byte, t *taking) []byte {
		return appendChances(append(appendNumbers(out, t.Want.Quantity), t.Want.Variant.Bytes()...), t.Chances)
	})
	if settings.OfSale {
		addColumn(func(out []byte, t *taking) []byte { return append(out, t.Buyer...) })
	}
	l.taking.Gather(gatherTakes)
	answer, err := l.callForVisitors("room_take", l.scripts.take, args...)
	if err == nil && len(answer.result) != len(all) {
		err = errMalformed
	}
	for i := 0; err == nil && i < len(all); i++ {
		all[i].read(answer, answer.result[i])
	}
	return err
}

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// addressRules are the first arguments of a script that counts places against addresses.
func addressRules(settings *room.Settings) []any {
	return []any{settings.RatePerIP.Count, settings.RatePerIP.Per.Milliseconds(), settings.DrawPerIP}
}

// read takes in one result of take.lua, collect.lua or change.lua.
func (x *exchange) read(a *answer, result any) {
	t, record := &x.ticket, words(text(result))
	kind := record.next()
	if kind == "earlier" {
		t.Chances, kind = record.chances(), record.next()
	}
	switch n := number(result); {
	case n > 0:
		t.Number = n
	case n < 0 && -n <= int64(len(refusals)):
		x.refusal = refusals[-n-1]
		return
	case kind == "place":
		t.Number, t.Revision, t.Want, t.Pass, t.EndsAt = record.number(), record.number(), record.want(), 0, 0
	case kind == "pass":
		p := record.pass()
		t.Number, t.Pass, t.EndsAt, t.Want = p.number, p.id, p.endsAt, p.want
	default:
		x.refusal = ErrGone
		return
	}
	t.Epoch, t.IssuedAt = a.epoch, a.at
}

// collect turns the slot that is kept for a place into its pass. If the slot has gone meanwhile, the ticket stays as it is.
func (l *Line) collect(v *Visit) error {
	x := &exchange{ticket: v.Ticket}
	err := l.collecting.Do(x)
	v.Ticket = x.ticket
	return err
}

func (l *Line) collectAll(all []*exchange) error {
	args := []any{lifeWithoutUse(l.Settings()).Milliseconds()}
	for _, x := range all {
		args = append(args, appendHolder(appendNumbers(nil, x.ticket.Epoch, x.ticket.Number), x.ticket.Holder))
	}
	answer, err := l.callForVisitors("room_collect", l.scripts.collect, args...)
	if err == nil && len(answer.result) != len(all) {
		err = errMalformed
	}
	for i := 0; err == nil && i < len(all); i++ {
		all[i].read(answer, answer.result[i])
	}
	return err
}

// Change gives a place in a sale's room, or its pass, another want.
func (l *Line) Change(v *Visit, buyer string, want room.Want) error {
	t := &v.Ticket
	answer, err := l.callForVisitors("room_change", l.scripts.change, t.Epoch, t.Number, t.Pass, want.Quantity, want.Variant.String(), buyer)
	if err == nil && len(answer.result) != 1 {
		err = errMalformed
	}
	if err != nil {
		l.complain(err)
		return err
	}
	x := exchange{ticket: *t}
	if x.read(answer, answer.result[0]); x.refusal == nil {
		*t = x.ticket
		l.Ask(v, l.now())
		l.hurry() // Redis still has an offer with the old want
	}
	return x.refusal
}

// Leave gives up a place or a pass.
func (l *Line) Leave(ticket *room.Ticket) error {
	err := l.leaving.Do(&exchange{ticket: *ticket})
	l.complain(err)
	l.hurry()
	l.saveSpending()
	return err
}

// NotePurchase learns at once that a purchase has ended its pass, which also frees the slot for the next.
func (l *Line) NotePurchase() {
	_ = l.Sync() // the order is made, and the next sync does as well
	l.saveSpending()
}

// saveSpending keeps a crash from bringing back a ticket that was just spent, where the store goes down with the process.
func (l *Line) saveSpending() {
	if l.conn.Embedded {
		l.Save()
	}
}

func (l *Line) leaveAll(all []*exchange) error {
	var args []any
	for _, x := range all {
		args = append(args, appendNumbers(nil, x.ticket.Epoch, x.ticket.Number, x.ticket.Pass))
	}
	_, err := l.callForVisitors("room_leave", l.scripts.leave, args...)
	return err
}
