package buyer

import (
	"crypto/sha256"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"flashgate/internal/reply"
)

const (
	rememberedBuyers   = 1 << 18
	rememberedRefusals = 1 << 15
	shardCount         = 64 // an LRU takes an exclusive lock even to read
)

// fingerprint stands for a visitor's credentials, which are not kept. A collision would hand one visitor another's
// identity, so the hash is a cryptographic one.
type fingerprint = [sha256.Size]byte

// answer is a buyer's id or a refusal.
type answer struct {
	id      string
	claims  *keptClaims // of a lookup
	problem *reply.Problem
}

type remembered struct {
	answer
	until time.Time
}

// memory keeps answers until their time is up or newer ones push them out.
type memory [shardCount]*lru.Cache[fingerprint, remembered]

func newMemory(capacity int) *memory {
	var m memory
	for i := range m {
		m[i], _ = lru.New[fingerprint, remembered](capacity / shardCount) // fails only for a size below 1
	}
	return &m
}

func (m *memory) get(key fingerprint) (answer, bool) {
	if entry, found := m[key[0]%shardCount].Get(key); found && time.Now().Before(entry.until) {
		return entry.answer, true
	}
	return answer{}, false
}

func (m *memory) put(key fingerprint, a answer, lifetime time.Duration) {
	m[key[0]%shardCount].Add(key, remembered{a, time.Now().Add(lifetime)})
}
