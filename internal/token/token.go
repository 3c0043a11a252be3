// Package token issues and checks purchase tokens, which need no storage.
//
// A token is unpadded base64url of:
//
//	format (1 byte) | order id (16) | epoch (4) | round (4) | expiry in Unix ms (8) |
//	variant length (1) | variant | buyer | MAC (16)
//
// The MAC is HMAC-SHA256, cut short, over the sale's id and everything before the MAC.
package token

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"hash"
	"sync"
	"time"

	"flashgate/internal/sale"
)

const (
	format = 1

	orderAt      = 1
	epochAt      = orderAt + len(sale.OrderID{})
	roundAt      = epochAt + 4
	expiryAt     = roundAt + 4
	variantLenAt = expiryAt + 8
	variantAt    = variantLenAt + 1

	maxVariant = 64
	macSize    = 16
	maxSize    = variantAt + maxVariant + sale.MaxBuyerLength + macSize
)

var encoding = base64.RawURLEncoding.Strict()

// Grant is what a new token allows.
type Grant struct {
	Variant   string
	Buyer     string
	Epoch     int64
	Round     int64
	ExpiresAt time.Time
}

// Signer signs with the first of its secrets and accepts all of them.
type Signer struct {
	scratches sync.Pool
}

// scratch is everything that signing needs on the heap, reused so that a forged token costs no allocation.
type scratch struct {
	macs    []hash.Hash
	message []byte
	sum     [sha256.Size]byte
}

// NewSigner needs at least one secret.
func NewSigner(secrets []string) *Signer {
	keys := make([][]byte, len(secrets))
	for i, secret := range secrets {
		// The same secrets sign other things; a derived key keeps those from passing as tokens.
		derive := hmac.New(sha256.New, []byte(secret))
		derive.Write([]byte("flashgate token"))
		keys[i] = derive.Sum(nil)
	}
	signer := &Signer{}
	signer.scratches.New = func() any {
		fresh := &scratch{}
		for _, key := range keys {
			fresh.macs = append(fresh.macs, hmac.New(sha256.New, key))
		}
		return fresh
	}
	return signer
}

func (s *scratch) mac(key int, saleID string, payload []byte) []byte {
	s.message = append(append(append(s.message[:0], saleID...), 0), payload...)
	mac := s.macs[key]
	mac.Reset()
	mac.Write(s.message)
	return mac.Sum(s.sum[:0])[:macSize]
}

// Issue appends a new token to out, and returns the id of the order that it can make.
func (s *Signer) Issue(out []byte, saleID string, grant Grant) ([]byte, sale.OrderID) {
	var order sale.OrderID
	_, _ = rand.Read(order[:]) // documented never to fail

	return s.seal(out, saleID, grant.appendPayload(make([]byte, 0, maxSize), order)), order
}

func (g *Grant) appendPayload(payload []byte, order sale.OrderID) []byte {
	payload = append(append(payload, format), order[:]...)
	payload = binary.BigEndian.AppendUint32(payload, uint32(g.Epoch))
	payload = binary.BigEndian.AppendUint32(payload, uint32(g.Round))
	payload = binary.BigEndian.AppendUint64(payload, uint64(g.ExpiresAt.UnixMilli()))
	return append(append(append(payload, byte(len(g.Variant))), g.Variant...), g.Buyer...)
}

// Claims are those that a token for the order would have. They are for a purchase that flashgate makes itself.
func (g *Grant) Claims(order sale.OrderID) (claims Claims) {
	claims.size = len(g.appendPayload(claims.data[:0], order))
	return claims
}

// seal appends the text of a payload and its MAC. The payload should have room for the MAC.
func (s *Signer) seal(out []byte, scope string, payload []byte) []byte {
	work := s.scratches.Get().(*scratch)
	defer s.scratches.Put(work)
	return encoding.AppendEncode(out, append(payload, work.mac(0, scope, payload)...))
}

// open decodes text into buffer. It returns the payload and the index of the secret that sealed it, or nil.
func (s *Signer) open(buffer []byte, scope string, text []byte) (payload []byte, secret int) {
	if len(text) > encoding.EncodedLen(len(buffer)) {
		return nil, 0
	}
	size, err := encoding.Decode(buffer, text)
	if err != nil || size <= macSize {
		return nil, 0
	}
	work := s.scratches.Get().(*scratch)
	defer s.scratches.Put(work)
	for key := range work.macs {
		if hmac.Equal(work.mac(key, scope, buffer[:size-macSize]), buffer[size-macSize:size]) {
			return buffer[:size-macSize], key
		}
	}
	return nil, 0
}

// Verify reports whether text is a token that was issued for this sale, and if so fills claims.
// It does not judge expiry: an old token still finds its order.
func (s *Signer) Verify(saleID string, text []byte, claims *Claims) bool {
	payload, _ := s.open(claims.data[:], saleID, text)
	claims.size = len(payload)
	return claims.size >= variantAt && claims.data[0] == format && claims.buyerAt() <= claims.size
}

// Claims are the contents of a verified token. They hold no pointer, so they can stay on the stack.
type Claims struct {
	data [maxSize]byte
	size int
}

func (c *Claims) buyerAt() int { return variantAt + int(c.data[variantLenAt]) }

// Order is the id of the one order that the token can make.
func (c *Claims) Order() sale.OrderID { return sale.OrderID(c.data[orderAt:epochAt]) }

// Epoch is the sale's epoch when the token was issued.
func (c *Claims) Epoch() int64 { return int64(binary.BigEndian.Uint32(c.data[epochAt:])) }

// Round is the variant's round when the token was issued.
func (c *Claims) Round() int64 { return int64(binary.BigEndian.Uint32(c.data[roundAt:])) }

// ExpiresAt is by Redis's clock.
func (c *Claims) ExpiresAt() time.Time {
	return time.UnixMilli(int64(binary.BigEndian.Uint64(c.data[expiryAt:])))
}

// Variant is the variant's id, empty for a sale without variants.
func (c *Claims) Variant() []byte { return c.data[variantAt:c.buyerAt()] }

// Buyer is the buyer's id.
func (c *Claims) Buyer() []byte { return c.data[c.buyerAt():c.size] }
