package redisconn

import (
	"sync/atomic"
	"time"
)

// Clock tells Redis's time, which is the only one that counts for a sale. Until Redis has answered once, it
// tells this machine's.
type Clock struct {
	offset atomic.Int64
}

// Now is Redis's time, from memory.
func (c *Clock) Now() time.Time { return time.Now().Add(time.Duration(c.offset.Load())) }

// observe moves the offset only as far as a reading proves it wrong. Redis read its clock at some moment of
// the round trip, so a slow reply bounds the offset loosely and does not disturb a good one.
func (c *Clock) observe(theirs, sent time.Time, roundTrip time.Duration) {
	most := theirs.Sub(sent)
	least := most - roundTrip
	c.offset.Store(int64(min(max(time.Duration(c.offset.Load()), least), most)))
}
