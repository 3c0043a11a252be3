package room

import (
	"strconv"
	"time"
)

// State is what a visitor is told about a place.
type State string

// The states of a place.
const (
	BeforeDraw State = "before_draw"
	Waiting    State = "waiting"
	Admitted   State = "admitted"
	Over       State = "over" // the room or its sale has ended
)

// Unknown stands for a figure that is left out.
const Unknown = -1

// Place is what a visitor is told. Zero times, Unknown figures and empty texts are left out of its JSON.
type Place struct {
	State       State
	Ticket      []byte
	Poll        time.Duration // until the visitor should ask again
	Now         time.Time     // by Redis's clock
	DrawAt      time.Time
	Until       time.Time // when a pass ends at the latest
	Ahead       int64
	WaitSeconds int64
	Remaining   int64
	SoldOut     bool
	Paused      bool
	HeldUp      bool // the line stands still, because Redis is away or is being given the line back
	Message     Message

	// In a sale's room, what the place wants.
	Variant  string
	Quantity int64
}

// Message is the operator's word to those who wait.
type Message struct {
	Text string
	JSON []byte // the same, rendered ahead
}

// AppendJSON allocates nothing.
func (p *Place) AppendJSON(out []byte) []byte {
	out = append(append(append(out, `{"state":"`...), p.State...), '"')
	if len(p.Ticket) > 0 {
		out = append(append(append(out, `,"ticket":"`...), p.Ticket...), '"')
	}
	hundredths := p.Poll.Milliseconds() / 10
	out = strconv.AppendInt(append(out, `,"poll_seconds":`...), hundredths/100, 10)
	out = append(out, '.', byte('0'+hundredths/10%10), byte('0'+hundredths%10))
	out = appendTime(out, `,"now":"`, p.Now)
	out = appendTime(out, `,"draw_at":"`, p.DrawAt)
	out = appendTime(out, `,"until":"`, p.Until)
	out = appendFigure(out, `,"ahead":`, p.Ahead)
	out = appendFigure(out, `,"wait_seconds":`, p.WaitSeconds)
	out = appendFigure(out, `,"remaining":`, p.Remaining)
	out = strconv.AppendBool(append(out, `,"sold_out":`...), p.SoldOut)
	if p.Paused {
		out = append(out, `,"paused":true`...)
	}
	if p.HeldUp {
		out = append(out, `,"held_up":true`...)
	}
	if p.Message.Text != "" {
		out = append(append(out, `,"message":`...), p.Message.JSON...)
	}
	if p.Variant != "" { // a valid id needs no escaping
		out = append(append(append(out, `,"variant":"`...), p.Variant...), '"')
	}
	if p.Quantity > 0 {
		out = appendFigure(out, `,"quantity":`, p.Quantity)
	}
	return append(out, '}')
}

func appendFigure(out []byte, key string, figure int64) []byte {
	if figure == Unknown {
		return out
	}
	return strconv.AppendInt(append(out, key...), figure, 10)
}

// appendTime writes RFC 3339 with milliseconds. Go formats that layout several times as fast without them.
func appendTime(out []byte, key string, at time.Time) []byte {
	if at.IsZero() {
		return out
	}
	out = at.UTC().AppendFormat(append(out, key...), time.RFC3339)
	millis := at.Nanosecond() / int(time.Millisecond)
	return append(out[:len(out)-len("Z")], '.', byte('0'+millis/100), byte('0'+millis/10%10), byte('0'+millis%10), 'Z', '"')
}
