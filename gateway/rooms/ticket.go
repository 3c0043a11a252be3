package rooms

import (
	"strconv"
	"time"

	"flashgate/gateway/http1"
	"flashgate/gateway/request"
	"flashgate/internal/token"
	"flashgate/room"
	"flashgate/room/line"
)

// mostTickets bounds the values of the header, and the cookies, that are tried. A browser can hold a stale cookie for
// another domain, and an app sends a ticket for each room.
const mostTickets = 8

// Visit is one request's dealings with one room.
type Visit struct {
	line.Visit
	Room *Room

	sent     room.Ticket // as the request had it
	text     []byte      // of that ticket
	outdated bool        // an older secret signed it
}

// read finds the request's ticket. One that is forged, another room's or expired is none; so is, if holder is not
// zero, another buyer's. The header wins over the cookie.
func (v *Visit) read(req *request.Request, signer *token.Signer, holder room.Holder, now time.Time) bool {
	tries := 0
	fits := func(text []byte) bool {
		valid, outdated := signer.ReadTicket(v.Room.scope, text, &v.sent)
		if tries++; !valid || v.sent.Expires <= now.UnixMilli() || holder != (room.Holder{}) && v.sent.Holder != holder {
			return false
		}
		v.Ticket, v.Returned, v.text, v.outdated, v.Address = v.sent, true, text, outdated, req.IP()
		return true
	}
	for _, list := range req.Header(room.TicketHeader) {
		for len(list) > 0 && tries < mostTickets {
			var text []byte
			if text, list = http1.Cut(list, ','); fits(http1.Trim(text)) {
				return true
			}
		}
	}
	tries = 0
	for _, text := range req.Cookie(v.Room.cookie) {
		if tries < mostTickets && fits(text) {
			return true
		}
	}
	return false
}

func (v *Visit) hasPlace() bool { return v.Standing != line.None }

// ask brings the visit up to date, if it has a ticket.
func (v *Visit) ask(now time.Time) {
	if v.Ticket.Epoch != 0 {
		v.Room.Ask(&v.Visit, now)
	}
}

// forget drops the visit's ticket.
func (v *Visit) forget() {
	v.Done(v.Room.rooms.Redis.Clock.Now)
	*v = Visit{Room: v.Room}
}

// Cookies says how tickets are set.
type Cookies struct {
	Signer *token.Signer
	// CrossSite lets the pages of cors.origins send the cookie.
	CrossSite bool
}

var (
	setCookie    = []byte("Set-Cookie")
	ticketHeader = []byte(room.TicketHeader)
)

// send gives the visit's place the text of its ticket, which is appended to scratch if it is a new one. It then also sets
// the cookie and the header, and reports that it has.
func (v *Visit) send(req *request.Request, cookies Cookies, scratch *[]byte, now time.Time) (isNew bool) {
	if v.Ticket == v.sent && !v.outdated {
		v.Place.Ticket = v.text
		return false
	}
	cookie := append(append((*scratch)[:0], v.Room.cookie...), '=')
	cookie = cookies.Signer.AppendTicket(cookie, v.Room.scope, &v.Ticket)
	ticketEnd := len(cookie)
	cookie = appendAttributes(cookie, req, cookies, (v.Ticket.Expires-now.UnixMilli())/1000)
	*scratch, v.Place.Ticket = cookie, cookie[len(v.Room.cookie)+1:ticketEnd]
	req.Ctx.Response.Header.AddBytesKV(setCookie, cookie)
	req.Ctx.Response.Header.AddBytesKV(ticketHeader, v.Place.Ticket)
	return true
}

// clearCookie has the browser drop the room's ticket.
func (r *Room) clearCookie(req *request.Request, cookies Cookies) {
	req.Ctx.Response.Header.AddBytesKV(setCookie, appendAttributes([]byte(r.cookie+"="), req, cookies, 0))
}

func appendAttributes(out []byte, req *request.Request, cookies Cookies, seconds int64) []byte {
	out = strconv.AppendInt(append(out, "; Path=/; HttpOnly; Max-Age="...), seconds, 10)
	switch {
	case !req.Secure():
		return append(out, "; SameSite=Lax"...)
	case cookies.CrossSite:
		return append(out, "; SameSite=None; Secure"...)
	default:
		return append(out, "; SameSite=Lax; Secure"...)
	}
}

// appendPass adds the id of the visit's pass.
func (v *Visit) appendPass(to []byte) []byte {
	to = strconv.AppendInt(append(append(to, v.Room.ID...), ':'), v.Ticket.Epoch, 10)
	return strconv.AppendInt(append(to, ':'), v.Ticket.Pass, 10)
}
