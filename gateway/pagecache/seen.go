package pagecache

import (
	"hash/maphash"
	"math"
	"sync"
	"time"

	"flashgate/gateway/http1"
)

const (
	// The table has 32,768 marks, in half a MiB. A mark lies anywhere in the row that its hash picks.
	seenRows, marksInRow = 4096, 8
	// markOwners is the number of groups into which addresses are hashed.
	markOwners = 4096
	markLife   = time.Hour
)

// event is what a mark says of a key.
type event uint64

const (
	asked        event = iota // the shop has answered a first request for it
	failedFirst               // the shop has failed on one
	refusedFirst              // the proxy had no connection for one
	turnedAway                // the bounds allowed no fetch of it
)

// seen remembers events of keys that have no page. A new mark replaces one of the address that has the most, so an
// address that floods the table replaces its own. The hashes are seeded, so nobody can aim at a row.
type seen struct {
	seed maphash.Seed
	mu   sync.Mutex
	rows [seenRows][marksInRow]mark
	held [markOwners]int32
}

type mark struct {
	hash    uint64
	expires uint32 // in seconds of the gateway's clock
	owner   uint16
	count   uint16 // zero in a free place
}

func newSeen() *seen { return &seen{seed: maphash.MakeSeed()} }

func (s *seen) hash(key []byte, what event) uint64 { return maphash.Bytes(s.seed, key) + uint64(what) }

func (s *seen) has(hash uint64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.find(hash, seconds(http1.Now())) != nil
}

// note returns how often the event has now happened.
func (s *seen) note(hash uint64, who address) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := seconds(http1.Now())
	m := s.find(hash, now)
	if m == nil {
		if m = s.weakest(hash, now); m.count > 0 {
			s.held[m.owner]--
		}
		*m = mark{hash: hash, expires: now + seconds(markLife), owner: uint16(maphash.Comparable(s.seed, who) % markOwners)}
		s.held[m.owner]++
	}
	m.count = min(m.count, math.MaxUint16-1) + 1
	return int(m.count)
}

func (s *seen) find(hash uint64, now uint32) *mark {
	row := &s.rows[hash%seenRows]
	for i := range row {
		if row[i].hash == hash && now < row[i].expires {
			return &row[i]
		}
	}
	return nil
}

// weakest picks a free or expired place in the row, or else the oldest mark of the owner with the most.
func (s *seen) weakest(hash uint64, now uint32) *mark {
	row := &s.rows[hash%seenRows]
	weakest := &row[0]
	for i := range row {
		m := &row[i]
		if now >= m.expires {
			return m
		}
		if lead := s.held[m.owner] - s.held[weakest.owner]; lead > 0 || lead == 0 && m.expires < weakest.expires {
			weakest = m
		}
	}
	return weakest
}

func seconds(d time.Duration) uint32 { return uint32(d / time.Second) }
