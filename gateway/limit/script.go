package limit

import (
	"context"
	"encoding/binary"
	"errors"
	"math"

	"github.com/redis/go-redis/v9"

	"flashgate/lua"
	"flashgate/rules"
)

type script struct{ source, hash string }

func newScript(source string) *script { return &script{source, redis.NewScript(source).Hash()} }

var scripts = map[rules.Algorithm]*script{
	rules.TokenBucket:   newScript(lua.Source("token_bucket")),
	rules.FixedWindow:   newScript(lua.Source("fixed_window")),
	rules.SlidingWindow: newScript(lua.Source("sliding_window")),
}

// Sizes within a script's reply.
const (
	numberSize = 8
	stateSize  = 4 * numberSize // the last number is the key's expiry, which only the script needs
)

var errReply = errors.New("a limit's key in Redis holds something that flashgate did not write")

// call is one run of a script, for some keys of one limit.
type call struct {
	counters  []wanted
	thenState state // of the limit that follows, if one does
	command   sendOnce
	now       micros // by Redis's clock
	err       error

	arguments []any
	buffer    []byte
	names     []string
}

// wanted is how many turns a batch asks of one key, and the state in which the script found it.
type wanted struct {
	counter
	turns uint16
	state state
}

// sendOnce keeps go-redis from sending a command again after a lost reply, which would count it twice.
type sendOnce struct{ *redis.StringCmd }

func (sendOnce) NoRetry() bool { return true }

func (c *call) keys() int {
	if c.counters[0].then != nil {
		return len(c.counters) + 1
	}
	return len(c.counters)
}

func (c *call) prepare(ctx context.Context, withSource bool) redis.Cmder {
	first := &c.counters[0]
	script, meter := first.limit.script, &first.limit.meter
	if withSource {
		c.arguments = append(c.arguments[:0], "eval", &script.source, c.keys())
	} else {
		c.arguments = append(c.arguments[:0], "evalsha", &script.hash, c.keys())
	}

	// All names share one string, and go in as pointers: that way a key costs no allocation.
	c.buffer, c.names = c.buffer[:0], c.names[:0]
	for i := range c.counters {
		c.buffer = c.counters[i].appendName(c.buffer)
	}
	size := len(c.buffer) / len(c.counters)
	for i := range c.counters {
		c.buffer = binary.BigEndian.AppendUint16(c.buffer, c.counters[i].turns)
	}
	text := string(c.buffer)
	for range c.counters {
		c.names, text = append(c.names, text[:size]), text[size:]
	}
	for i := range c.names {
		c.arguments = append(c.arguments, &c.names[i])
	}
	if first.then != nil {
		c.arguments = append(c.arguments, counter{limit: first.then}.name())
	}
	c.arguments = append(c.arguments, text, &first.maxWait, &meter.count, &meter.period, &meter.burst)
	if then := first.then; then != nil {
		c.arguments = append(c.arguments, &then.meter.count, &then.meter.period, &then.meter.burst)
	}
	if withSource {
		// This sending may be routed by its key, which go-redis reads only from a plain string.
		c.arguments[3] = c.names[0]
	}
	c.command = sendOnce{redis.NewStringCmd(ctx, c.arguments...)}
	return c.command
}

func (c *call) read() {
	var reply []byte
	if reply, c.err = c.command.Bytes(); c.err != nil {
		return
	}
	if len(reply) != numberSize+stateSize*c.keys() {
		c.err = errReply
		return
	}
	c.now = number(reply)
	for i := range c.counters {
		c.counters[i].state = readState(reply[numberSize+stateSize*i:])
	}
	if c.counters[0].then != nil {
		c.thenState = readState(reply[len(reply)-stateSize:])
	}
}

func readState(packed []byte) state {
	return state{start: number(packed), taken: number(packed[numberSize:]), before: number(packed[2*numberSize:])}
}

func number(packed []byte) int64 {
	return int64(math.Float64frombits(binary.LittleEndian.Uint64(packed)))
}
