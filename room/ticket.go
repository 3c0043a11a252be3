package room

import (
	"crypto/sha256"
	"encoding/base64"

	"flashgate/tier"
)

// Ticket is the proof of a place and of its pass. It holds no pointer, so it can stay on the stack. Its times are Unix
// milliseconds by Redis's clock.
type Ticket struct {
	Epoch    int64 // of the room, which begins another when Redis has forgotten it
	Number   int64 // 0 for a visitor who passed at once
	Pass     int64 // 0 until the place is let in
	IssuedAt int64 // when Redis gave out the number, or the pass
	EndsAt   int64 // of the pass; 0: it has no end
	Expires  int64
	// Ahead is what the visitor was last told, or Unknown. Without tiers, no gateway tells more.
	Ahead    int64
	Holder   Holder
	Revision int64 // counts the changes of Want
	Want     Want
	Chances  tier.Chances // with which the place was taken; 0 for one
}

// Want is what a place in a sale's room is waiting for. In front of a shop it is zero.
type Want struct {
	Variant  Variant
	Quantity int64
}

// Variant is a variant's id. The zero Variant is that of a sale without variants.
type Variant struct {
	size uint8
	text [64]byte
}

// VariantOf takes a valid id.
func VariantOf[Text string | []byte](id Text) (v Variant) {
	v.size = uint8(copy(v.text[:], id))
	return v
}

// Bytes is the id. It points into v.
func (v *Variant) Bytes() []byte { return v.text[:v.size] }

func (v Variant) String() string { return string(v.Bytes()) }

// Holder stands for a buyer, in little space. The zero Holder is nobody in particular.
type Holder [14]byte

// HolderOf is 84 bits of the id's hash, as text.
func HolderOf(buyer []byte) (holder Holder) {
	sum := sha256.Sum256(buyer)
	var text [16]byte
	base64.RawURLEncoding.Encode(text[:], sum[:12])
	return Holder(text[:len(holder)])
}
