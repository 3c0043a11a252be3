package line

import (
	"errors"
	"strconv"
	"strings"

	"flashgate/room"
	"flashgate/tier"
)

// view is a room's figures as Redis had them at one moment. Times are Unix milliseconds.
type view struct {
	at    int64
	slots int64 // how many more could be let in
	// epoch is when the room began, and tickets name it. It outlives a loss, after which a new era begins.
	epoch, era int64 // 0: Redis has not answered yet
	taken      int64 // the highest number so far
	base       int64 // numbers up to this belong to lines that are over
	logged     int64 // events so far
	lastPass   int64
	inside     int64
	front      int64 // the line has moved past the positions up to this
	pending    int64 // 1 while a draw is to come
	drawAt     int64 // of that draw
	drawnAt    int64 // the draw_at under which the draw was held
	early      int64 // places in the draw
	lostAt     int64 // when Redis was last found to lack something
	resumesAt  int64 // after a loss, nobody is let in before this
	waitedAt   int64 // when a place was last taken or present

	frontFirst, frontLast int64 // front, in the bands before and behind the middle one
	window, windowFrom    int64 // of rate_per_ip, and the highest number before it
	tokens, tokensAt      int64 // of rate

	// What an operator has set, and when.
	steeredAt, paused, capacity, capacityAt int64
	// Counts for the operator.
	admitted, called, gaveUp, refused, putBack int64
	skipped                                    int64 // numbers, after losses

	seed    string
	message string
	losses  string // as parseLosses reads them
	turn    int64  // of the call, among this gateway's; 0 in a view from the folder
}

// figure has the name that the scripts use.
type figure struct {
	name  string
	value *int64
}

// figures are in the order of a script's answer.
func (v *view) figures() [33]figure {
	return [...]figure{
		{"at", &v.at}, {"slots", &v.slots}, {"epoch", &v.epoch}, {"era", &v.era}, {"taken", &v.taken}, {"base", &v.base},
		{"logged", &v.logged}, {"last_pass", &v.lastPass}, {"inside", &v.inside}, {"front", &v.front}, {"pending", &v.pending},
		{"draw_at", &v.drawAt}, {"drawn_at", &v.drawnAt}, {"early", &v.early}, {"lost_at", &v.lostAt}, {"resumes_at", &v.resumesAt},
		{"waited_at", &v.waitedAt}, {"window", &v.window}, {"window_from", &v.windowFrom}, {"tokens", &v.tokens}, {"tokens_at", &v.tokensAt},
		{"steered_at", &v.steeredAt}, {"paused", &v.paused}, {"capacity", &v.capacity}, {"capacity_at", &v.capacityAt},
		{"admitted", &v.admitted}, {"called", &v.called}, {"gave_up", &v.gaveUp}, {"refused", &v.refused}, {"put_back", &v.putBack},
		{"skipped", &v.skipped}, {"front_first", &v.frontFirst}, {"front_last", &v.frontLast},
	}
}

func (v *view) isHeldUp() bool { return v.at < v.resumesAt }

// version grows with every change that a gateway relies on.
func (v *view) version() int64 { return v.taken + v.logged }

// answer is what every script returns.
type answer struct {
	view
	events []any
	result []any
}

// agreed reads the result of a script that answers {1} or {0}.
func (a *answer) agreed() bool { return len(a.result) == 1 && number(a.result[0]) == 1 }

var errMalformed = errors.New("a room's script gave an answer of an unknown form")

func parseAnswer(values []any) (*answer, error) {
	if len(values) == 0 {
		return nil, ErrNoSale
	}
	a := new(answer)
	fields := a.figures()
	figures, _ := values[0].([]any)
	if len(values) != 6 || len(figures) != len(fields) {
		return nil, errMalformed
	}
	for i, field := range fields {
		*field.value = number(figures[i])
	}
	a.seed, a.message, a.losses = text(values[1]), text(values[2]), text(values[3])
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

func (w *words) chances() tier.Chances { return tier.Chances(w.number()) }

// appendChances follows a want. It adds nothing for one chance.
func appendChances(out []byte, chances tier.Chances) []byte {
	if chances <= tier.One {
		return out
	}
	return strconv.AppendInt(append(out, ' '), int64(chances), 10)
}

// passRecord is a pass as an event spells it.
type passRecord struct {
	id, number, endsAt int64
	collected          bool
	holder             room.Holder
	want               room.Want
	address            Address
}

const nobody = "-"

func (w *words) pass() (p passRecord) {
	p.id, p.number = w.number(), w.number()
	p.collected = w.number() == 1
	p.endsAt, p.want.Quantity = w.number(), w.number()
	p.holder, p.want.Variant, p.address = w.holder(), room.VariantOf(w.next()), parseAddress(w.next())
	return p
}

func (p *passRecord) appendTo(out []byte) []byte {
	out = appendHolder(appendNumbers(out, p.id, p.number, flag(p.collected), p.endsAt, p.want.Quantity), p.holder)
	return p.address.appendTo(append(append(append(out, ' '), p.want.Variant.Bytes()...), ' '))
}

func (w *words) holder() (holder room.Holder) {
	if text := w.next(); text != nobody {
		copy(holder[:], text)
	}
	return holder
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
