package proxy

import (
	"errors"
	"io"
	"net/http"
	"runtime"
	"sync"

	"flashgate/gateway/http1"
	"flashgate/gateway/request"
)

const (
	switchingProtocols = http.StatusSwitchingProtocols
	maxInterimReplies  = 16
	maxKeptBuffer      = 16 << 10
)

var (
	errStatusLine = errors.New("the reply does not start with an HTTP/1 status line")
	errInterim    = errors.New("too many 1xx replies")
	errUnasked    = errors.New("the shop switched to a protocol that was not asked for")
	errIdleNotice = errors.New("the shop timed the idle connection out")
)

// exchange is one request to the shop with its reply.
type exchange struct {
	proxy   *Proxy
	request *request.Request // nil for Get
	user    user
	slots   Slots

	bodyStart  []byte
	repeatable bool // sending it twice does no harm
	hasBody    bool
	streamed   bool // the body is not sent with the head
	webSocket  bool
	upload     *upload
	// bodyKeepsOpen says that the request has a body, and does not ask the shop to close.
	bodyKeepsOpen bool

	conn    *shopConn
	address string
	out     []byte // the request

	rawHead  []byte // a copy, because reading the body overwrites the connection's buffer
	head     http1.Head
	status   int
	http10   bool
	heard    bool // the shop sent a valid head on this connection
	replied  bool // the whole reply was read
	reusable bool

	body  http1.Body
	reply Reply
}

var exchanges = sync.Pool{New: func() any { return new(exchange) }}

func newExchange(p *Proxy, req *request.Request, slots Slots) *exchange {
	x := exchanges.Get().(*exchange)
	x.proxy, x.request, x.slots = p, req, slots
	return x
}

// Finish ends the exchange, and with it the reply.
func (x *exchange) Finish() {
	x.leaveShop()
	if cap(x.out) <= maxKeptBuffer {
		*x = exchange{out: x.out[:0], rawHead: x.rawHead[:0], head: http1.Head{Fields: x.head.Fields[:0]}}
		exchanges.Put(x)
	}
}

func (x *exchange) leaveShop() {
	_ = x.stopUpload()
	x.disconnect()
	x.releaseSlots()
}

func (x *exchange) releaseSlots() {
	if slots := x.slots; slots != nil {
		x.slots = nil
		slots.Release()
	}
}

func (x *exchange) disconnect() {
	conn := x.conn
	if conn == nil {
		return
	}
	x.conn = nil
	spared := x.request == nil || x.request.Link().Untie()
	switch {
	case spared && x.reusable:
		if conn.earlierBody.sent = x.hasBody; x.hasBody {
			conn.earlierBody.note(x.bodyStart)
		}
		conn.pool.put(x.user, conn)
		return
	case x.hasBody:
		x.part(conn)
	default:
		conn.Socket.Reset() // which, unlike a close, frees the port at once
	}
	conn.Shrink()
	conn.pool.put(x.user, nil)
}

func (x *exchange) connect(need freshness) (err error) {
	if x.conn, err = x.proxy.connect(x.user, need); err != nil {
		return err
	}
	x.address = x.conn.pool.address
	if x.request != nil {
		x.request.Link().Tie(x.conn.Conn)
	}
	return nil
}

// ask sends the request and reads the head of the final reply.
func (x *exchange) ask() error {
	err := x.try(x.firstNeed())
	if err == nil || x.conn == nil {
		return err
	}
	pool, status, afterBody := x.conn.pool, x.status, x.conn.earlierBody.sent
	if !x.maySendAgain(err) {
		if afterBody && !x.heard && !http1.IsTimeout(err) {
			pool.distrustBodies()
		}
		return err
	}
	withheld := errors.Is(err, errMisread)
	x.disconnect()
	// The same error on a new connection is the request's own, and must not let any stranger stop the reuse.
	if err = x.try(newConn); withheld && (err != nil || x.status != status) {
		pool.distrustBodies()
	}
	return err
}

func (x *exchange) try(need freshness) error {
	if err := x.connect(need); err != nil {
		return err
	}
	if x.hasBody {
		now := http1.Now()
		x.bodyKeepsOpen = x.conn.usableAt(now) && x.conn.pool.trustsBodiesAt(now) && x.hasHarmlessBody()
	}
	x.out = x.appendRequest(x.out[:0])
	return x.send()
}

func (x *exchange) firstNeed() freshness {
	switch {
	case x.repeatable:
		return anyConn
	case x.streamed:
		return newConn // no part of a streamed body is kept, so it gets no second try
	case x.showsErrorPages():
		return recentConn | cleanConn
	}
	return recentConn
}

func (x *exchange) send() error {
	x.conn.pool.noteRequest()
	if x.streamed {
		x.startUpload()
	} else if _, err := x.conn.Write(x.out); err != nil {
		return err
	} else if x.request != nil && x.request.Link().Busy {
		runtime.Gosched() // by then the reply has often arrived, which saves a read that finds nothing
	}
	for range maxInterimReplies {
		if err := x.readHead(); err != nil {
			return err
		}
		if x.status == http.StatusRequestTimeout && x.repeatable && x.conn.idleSince != 0 && !x.heard {
			return errIdleNotice
		}
		x.conn.pool.noteReply()
		if x.conn.earlierBody.sent {
			if err := x.checkForMisreading(); err != nil {
				return err
			}
		}
		x.heard = true
		switch {
		case x.status == switchingProtocols && (!x.webSocket || !http1.EqualFold(x.head.First(http1.Upgrade), "websocket")):
			return errUnasked
		case x.status >= http.StatusOK || x.status == switchingProtocols:
			return nil
		case x.status != http.StatusContinue && x.request != nil:
			x.relayInterim()
		}
	}
	return errInterim
}

// maySendAgain reports whether the request met a connection that the shop had given up while it was idle.
//
// That looks the same as a shop that read the request and died, except in one case: the shop's orderly close
// acknowledges all that it has received, so if none of the request is acknowledged, the close came first.
func (x *exchange) maySendAgain(err error) bool {
	if x.conn.idleSince == 0 || x.heard || http1.IsTimeout(err) || x.request != nil && x.request.Link().Severed() {
		return false
	}
	return x.repeatable || errors.Is(err, io.EOF) && x.conn.Socket.Unacknowledged() >= len(x.out)
}

func (x *exchange) readHead() error {
	for {
		raw, err := x.conn.TakeHead()
		if raw != nil {
			return x.parseHead(raw)
		}
		if err == nil {
			err = x.conn.Fill()
		}
		if err != nil {
			return err
		}
	}
}

func (x *exchange) parseHead(raw []byte) error {
	x.rawHead = append(x.rawHead[:0], raw...)
	if err := x.head.Parse(x.rawHead); err != nil {
		return err
	}
	version, rest := http1.Cut(x.head.Line, ' ')
	code, _ := http1.Cut(rest, ' ')
	x.http10 = string(version) == "HTTP/1.0"
	if !x.http10 && string(version) != "HTTP/1.1" || len(code) != 3 || code[0] == '0' {
		return errStatusLine
	}
	x.status = 0
	for _, digit := range code {
		if digit < '0' || digit > '9' {
			return errStatusLine
		}
		x.status = 10*x.status + int(digit-'0')
	}
	return nil
}

// replyLength is the length of the body that follows the head.
func (x *exchange) replyLength() int64 {
	if x.bodiless() {
		return 0
	}
	return x.head.Length
}

// bodiless reports whether the reply has no body, whatever its head announces.
func (x *exchange) bodiless() bool {
	return x.status == http.StatusNoContent || x.status == http.StatusNotModified ||
		x.request != nil && string(x.request.Method()) == http.MethodHead
}

// replyEnded notes that the whole reply was read, and decides whether the connection may carry another request.
//
// Bytes that come after the next request has left would pass for its reply, and no check can see them coming. So
// a connection ends after each exchange in which the shop may have counted differently from the gateway.
func (x *exchange) replyEnded() {
	x.replied = true
	mayAnswerBody := x.hasBody && (!x.bodyKeepsOpen || x.status >= http.StatusMultipleChoices)
	mayHaveAnsweredBody := x.conn.earlierBody.sent && x.status >= http.StatusBadRequest // and the request's reply is to come
	maySendBody := x.bodiless()
	mayMeanOtherLength := x.head.FramedTwice || x.http10 && x.head.Length == http1.Chunked
	x.reusable = x.head.Persists(x.http10) && x.head.Length != http1.Unstated &&
		!mayAnswerBody && !mayHaveAnsweredBody && !maySendBody && !mayMeanOtherLength
}
