package token

import (
	"encoding/binary"

	"flashgate/room"
)

// A ticket is sealed as a token is, under a scope of its own. Its payload is:
//
//	format (1 byte) | the ticket's numbers, as varints | holder (14) | variant
const (
	ticketFormat  = 1
	ticketNumbers = 9
	maxTicketSize = 1 + ticketNumbers*binary.MaxVarintLen64 + len(room.Holder{}) + maxVariant + macSize
)

// TicketScope is the scope of a room's tickets.
func TicketScope(roomID string) string { return "ticket:" + roomID }

func numbersOf(t *room.Ticket) [ticketNumbers]*int64 {
	return [...]*int64{&t.Epoch, &t.Number, &t.Pass, &t.IssuedAt, &t.EndsAt, &t.Expires, &t.Ahead, &t.Revision, &t.Want.Quantity}
}

// AppendTicket appends a ticket's text.
func (s *Signer) AppendTicket(out []byte, scope string, ticket *room.Ticket) []byte {
	payload := append(make([]byte, 0, maxTicketSize), ticketFormat)
	for _, number := range numbersOf(ticket) {
		payload = binary.AppendVarint(payload, *number)
	}
	return s.seal(out, scope, append(append(payload, ticket.Holder[:]...), ticket.Want.Variant.Bytes()...))
}

// ReadTicket reports whether text is a ticket of this scope, and if so fills ticket. It does not judge expiry. outdated
// says that an older secret sealed it.
func (s *Signer) ReadTicket(scope string, text []byte, ticket *room.Ticket) (valid, outdated bool) {
	var buffer [maxTicketSize]byte
	rest, secret := s.open(buffer[:], scope, text)
	if len(rest) == 0 || rest[0] != ticketFormat {
		return false, false
	}
	rest = rest[1:]
	for _, number := range numbersOf(ticket) {
		var size int
		if *number, size = binary.Varint(rest); size <= 0 {
			return false, false
		}
		rest = rest[size:]
	}
	ticket.Want.Variant = room.VariantOf(rest[copy(ticket.Holder[:], rest):])
	return true, secret > 0
}
