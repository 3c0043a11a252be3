package token

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"flashgate/room"
	"flashgate/tier"
)

var ticket = room.Ticket{
	Epoch: 1_800_000_000_000, Number: 123_456, Pass: 78, IssuedAt: 1_800_000_001_000, EndsAt: 1_800_000_121_000, Expires: 1_800_086_400_000,
	Ahead: room.Unknown, Holder: room.HolderOf([]byte("买家 one")), Revision: 3, Want: room.Want{Variant: room.VariantOf("42"), Quantity: 2},
}

func TestATicketOfFormatOneIsStillRead(t *testing.T) {
	const text = "AYDA4oXjaICJD5wB0M_iheNo0KLxheNogLCV2ONoAQYETTk0bUdVa0gtM2ZpN280MmiWiY_iRy1mJHOzu4-7VBQ"
	var read room.Ticket
	if valid, outdated := NewSigner([]string{"new", "one"}).ReadTicket(TicketScope("drop"), []byte(text), &read); !valid || !outdated || read != ticket {
		t.Errorf("got %+v, valid: %v, outdated: %v", read, valid, outdated)
	}
}

func TestTheLargestTicketIsRead(t *testing.T) {
	largest, signer := ticket, NewSigner([]string{"one"})
	largest.Want.Variant, largest.Chances = room.VariantOf(strings.Repeat("v", maxVariant)), tier.Last
	for _, number := range numbersOf(&largest) {
		*number = math.MinInt64
	}
	var read room.Ticket
	if valid, outdated := signer.ReadTicket("a", signer.AppendTicket(nil, "a", &largest), &read); !valid || outdated || read != largest {
		t.Errorf("got %+v, valid: %v, outdated: %v", read, valid, outdated)
	}
}

func TestNothingElsePassesForATicket(t *testing.T) {
	signer, scope := NewSigner([]string{"one"}), TicketScope("drop")
	text := signer.AppendTicket(nil, scope, &ticket)
	saleToken, _ := signer.Issue(nil, "drop", grant)
	others := [][]byte{saleToken, signer.AppendTicket(nil, TicketScope("other"), &ticket), append(bytes.Clone(text), 'A'), bytes.Repeat(text, 100)}
	for i := range text {
		altered := bytes.Clone(text)
		if altered[i] = 'A'; text[i] == 'A' {
			altered[i] = 'B'
		}
		others = append(others, altered, text[:i])
	}
	for _, other := range others {
		if valid, _ := signer.ReadTicket(scope, other, new(room.Ticket)); valid {
			t.Errorf("%.200q is accepted", other)
		}
	}
	if signer.Verify("drop", text, new(Claims)) {
		t.Error("a ticket is accepted as the sale's token")
	}
}
