package line

import (
	"errors"
	"strconv"
	"strings"

	"flashgate/room"
)

// view is a room's figures as Redis had them at one moment. Times are Unix milliseconds.
type view struct {
	at       int64
	slots    int64 // how many more could be let in
	epoch    int64 // when Redis began the room, or began it again; 0: Redis has not answered yet
	taken    int64 // the highest number so far
	base     int64 // numbers up to this belong to lines that are over
	logged   int64 // events so far
	lastPass int64
	inside   int64
	front    int64 // the line has moved past the positions up to this
	pending  int64 // 1 while a draw is to come
	drawAt   int64 // of that draw
	drawnAt  int64 // the draw_at under which the draw was held
	early    int64 // places in the draw
	paused   int64
	lostAt   int64 // when Redis was found to have forgotten the room

	seed    string
	message string
	gaps    string // as parseGaps reads them
	turn    int64  // of the call, among this gateway's
}

// version grows with every change that a gateway relies on.
func (v *view) version() int64 { return v.taken + v.logged }

// answer is what every script returns.
type answer struct {
	view
	events []any
	result []any
}

var errMalformed = errors.New("a room's script gave an answer of an unknown form")

func parseAnswer(values []any) (*answer, error) {
	if len(values) == 0 {
		return nil, ErrNoSale
	}
	a := new(answer)
	fields := [...]*int64{
		&a.at, &a.slots, &a.epoch, &a.taken, &a.base, &a.logged, &a.lastPass, &a.inside, &a.front, &a.pending, &a.drawAt,
		&a.drawnAt, &a.early, &a.paused, &a.lostAt,
	}
	figures, _ := values[0].([]any)
	if len(values) != 6 || len(figures) != len(fields) {
		return nil, errMalformed
	}
	for i, field := range fields {
		*field = number(figures[i])
	}
	a.seed, a.message, a.gaps = text(values[1]), text(values[2]), text(values[3])
	a.events, _ = values[4].([]any)
	a.result, _ = values[5].([]any)
	return a, nil
}

func number(value any) int64 {
	n, _ := value.(int64)
	return n
}

func text(value any) string {
	s, _ := value.(string)
	return s
}

// words reads a record or an event from left to right.
type words string

func (w *words) next() string {
	word, rest, _ := strings.Cut(string(*w), " ")
	*w = words(rest)
	return word
}

func (w *words) number() int64 {
	n, _ := strconv.ParseInt(w.next(), 10, 64)
	return n
}

func (w *words) want() room.Want {
	quantity := w.number()
	return room.Want{Quantity: quantity, Variant: room.VariantOf(w.next())}
}

// passRecord is a pass as room.describe spells it.
type passRecord struct {
	id, number, endsAt int64
	collected          bool
	holder             room.Holder
	want               room.Want
}

const nobody = "-"

func (w *words) pass() (p passRecord) {
	p.id, p.number = w.number(), w.number()
	p.collected = w.number() == 1
	p.endsAt, p.want.Quantity = w.number(), w.number()
	if holder := w.next(); holder != nobody {
		copy(p.holder[:], holder)
	}
	p.want.Variant = room.VariantOf(w.next())
	return p
}

func appendHolder(out []byte, holder room.Holder) []byte {
	if holder == (room.Holder{}) {
		return append(out, nobody...)
	}
	return append(out, holder[:]...)
}

// appendNumbers puts a space after each.
func appendNumbers(out []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		out = append(strconv.AppendInt(out, n, 10), ' ')
	}
	return out
}
