package token

import (
	"encoding/binary"

	"flashgate/room"
	"flashgate/tier"
)

// A ticket is sealed as a token is, under a scope of its own. Its payload is:
//
//	format (1 byte) | the ticket's numbers, as varints | holder (14) | variant
//
// A place with other chances than one has tieredFormat, and its chances in a byte after that.
const (
	ticketFormat  = 1
	tieredFormat  = 2
	ticketNumbers = 9
	maxTicketSize = 2 + ticketNumbers*binary.MaxVarintLen64 + len(room.Holder{}) + maxVariant + macSize
)

// TicketScope is the scope of a room's tickets.
func TicketScope(roomID string) string { return "ticket:" + roomID }

func numbersOf(t *room.Ticket) [ticketNumbers]*int64 {
	return [...]*int64{&t.Epoch, &t.Number, &t.Pass, &t.IssuedAt, &t.EndsAt, &t.Expires, &t.Ahead, &t.Revision, &t.Want.Quantity}
}

// AppendTicket appends a ticket's text.
func (s *Signer) AppendTicket(out []byte, scope string, ticket *room.Ticket) []byte {
	payload := append(make([]byte, 0, maxTicketSize), ticketFormat)
	if ticket.Chances != 0 {
		payload = append(payload[:0], tieredFormat, byte(ticket.Chances))
	}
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
	switch {
	case len(rest) > 0 && rest[0] == ticketFormat:
		ticket.Chances, rest = 0, rest[1:]
	case len(rest) > 1 && rest[0] == tieredFormat:
		ticket.Chances, rest = tier.Chances(rest[1]), rest[2:]
	default:
		return false, false
	}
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
