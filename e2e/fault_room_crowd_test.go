package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"flashgate/internal/token"
	"flashgate/room"
)

const (
	faultShopRoom = "whole-shop"
	faultCapacity = 6
	faultVisitors = 24 // of each room, at once
	faultGrace    = 10 * time.Second
	// presenceDelay is the time that a gateway is given to tell Redis of a place. It needs a fifth of it.
	presenceDelay = time.Second
	visitorHeader = "X-Visitor"
)

var faultSigner = token.NewSigner([]string{secret})

// readFaultTicket gives the zero ticket for a text that is none.
func readFaultTicket(roomID, text string) (read room.Ticket) {
	if valid, _ := faultSigner.ReadTicket(token.TicketScope(roomID), []byte(text), &read); !valid {
		return room.Ticket{}
	}
	return read
}

func placePathOf(roomID string) string { return "/_flash/rooms/" + roomID + "/place" }

// placeRecord is what became of one place.
type placeRecord struct {
	room.Ticket
	visitor, text string
	// The place was present, and Redis had had time to hear of it, from knownFrom until its last request at askedAt.
	knownFrom, askedAt time.Time
	admittedAt         time.Time
	// lost says that the place, or its pass, was taken away.
	lost bool
	// The pass was in use for at least this time.
	usedFrom, usedUntil time.Time
}

func (p *placeRecord) String() string {
	return fmt.Sprintf("%s (number %d, pass %d, epoch %d)", p.visitor, p.Number, p.Pass, p.Epoch)
}

// roomCrowd keeps one room full and its line long, and records each place. Whoever leaves is replaced by a newcomer.
type roomCrowd struct {
	*crowd
	id string

	// turns is how many more visitors may finish. The others stay inside, so the line moves only when a trial says so.
	turns   atomic.Int64
	granted int64
	served  atomic.Int64
	holding atomic.Int64 // visitors who have a pass and wait for a turn
	views   atomic.Int64 // requests that have reached the shop

	recording sync.Mutex
	places    []*placeRecord
	byVisitor map[string]*placeRecord
}

func newRoomCrowd(of *crowd, id string) *roomCrowd {
	return &roomCrowd{crowd: of, id: id, byVisitor: map[string]*placeRecord{}}
}

// ServeHTTP is the shop, which notes when it first and last saw each visitor.
func (c *roomCrowd) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	c.views.Add(1)
	c.noteUse(request.Header.Get(visitorHeader))
	fmt.Fprint(w, "the shop")
}

func (c *roomCrowd) noteUse(visitor string) {
	c.recording.Lock()
	defer c.recording.Unlock()
	place := c.byVisitor[visitor]
	if place == nil {
		c.mislead("the shop saw %q, who had no pass", visitor)
		return
	}
	if place.usedUntil = time.Now(); place.usedFrom.IsZero() {
		place.usedFrom = place.usedUntil
	}
}

func (c *roomCrowd) snapshot() []placeRecord {
	c.recording.Lock()
	defer c.recording.Unlock()
	places := make([]placeRecord, len(c.places))
	for i, place := range c.places {
		places[i] = *place
	}
	return places
}

func (c *roomCrowd) grant(turns int64) {
	c.granted += turns
	c.turns.Add(turns)
}

func (c *roomCrowd) takeTurn() bool {
	left := c.turns.Load()
	return left > 0 && c.turns.CompareAndSwap(left, left-1)
}

// gather starts the visitors, half of them at each of two gateways.
func (c *roomCrowd) gather(seed uint64) {
	for i := range faultVisitors {
		random := rand.New(rand.NewPCG(seed, uint64(i)))
		v := &lineVisitor{roomCrowd: c, at: i}
		c.keepDoing(func() {
			v.name, v.place = fmt.Sprint("visitor-", c.buyers.Add(1)), nil
			// One in eight drops the ticket. Not at first, when that would hold a slot for 5 s.
			if v.join() && (c.served.Load() == 0 || random.IntN(8) > 0) && v.wait() {
				v.stay()
			}
		})
	}
}

// lineVisitor asks as often as poll_seconds says, and keeps to one gateway until that fails.
type lineVisitor struct {
	*roomCrowd
	at    int
	name  string
	place *placeRecord
	poll  time.Duration
}

// pause reports whether the crowd is still there.
func (v *lineVisitor) pause(duration time.Duration) bool {
	select {
	case <-v.givingUp.Done():
	case <-time.After(duration):
	}
	return v.givingUp.Err() == nil
}

func (v *lineVisitor) headers() []string {
	headers := []string{buyerHeader, v.name, visitorHeader, v.name}
	if v.place != nil {
		headers = append(headers, room.TicketHeader, v.place.text)
	}
	return headers
}

// ask repeats a request until the answer is definite. It has no status if the crowd leaves before that.
func (v *lineVisitor) ask(method, target, body string) heard {
	for gateways := *v.gateways.Load(); v.givingUp.Err() == nil; v.pause(100 * time.Millisecond) {
		got := heard{sent: time.Now()}
		got.answer, got.received = gateways[v.at%len(gateways)].request(method, target, body, v.headers()...), time.Now()
		if got.Err == nil && got.Status != http.StatusServiceUnavailable {
			return got
		}
		switch v.unknown.Add(1); {
		case got.Err != nil && v.gatewaysDie:
			v.changeGateway()
		case got.Header.Get("Retry-After") == "":
			v.mislead("%s %s got %s, without Retry-After", method, target, got)
		}
	}
	return heard{}
}

// changeGateway allows for a gateway that died before it had told Redis of the place.
func (v *lineVisitor) changeGateway() {
	v.recording.Lock()
	defer v.recording.Unlock()
	if v.at++; v.place != nil && v.place.knownFrom.After(time.Now().Add(-presenceDelay)) {
		v.place.askedAt = time.Time{}
	}
}

// expect reports whether an answer has the status. Only the given refusal is a fair alternative.
func (v *lineVisitor) expect(got heard, status int, refusal string) bool {
	if got.Status != status && got.Status != 0 && (refusal == "" || got.code() != refusal) {
		v.mislead("%s in room %s expected %d, and got %s", v.name, v.id, status, got)
	}
	return got.Status == status
}

func (v *lineVisitor) join() bool {
	got := v.ask(http.MethodPost, placePathOf(v.id), "")
	// There is no ticket if Redis is late before there is a line.
	if !v.expect(got, http.StatusOK, "") || got.get("ticket") == "" {
		v.pause(100 * time.Millisecond)
		return false
	}
	v.recording.Lock()
	defer v.recording.Unlock()
	v.place = &placeRecord{visitor: v.name, Ticket: readFaultTicket(v.id, got.get("ticket"))}
	v.places = append(v.places, v.place)
	v.notePlace(got)
	return true
}

// wait reports whether the place was let in.
func (v *lineVisitor) wait() bool {
	for v.place.admittedAt.IsZero() {
		v.pause(v.poll)
		got := v.ask(http.MethodGet, placePathOf(v.id), "")
		if !v.expect(got, http.StatusOK, "no_place") {
			v.noteLoss()
			return false
		}
		v.recording.Lock()
		if got.received.Sub(v.place.askedAt) >= faultGrace {
			v.place.knownFrom = got.received.Add(presenceDelay)
		}
		v.place.askedAt = got.sent
		v.notePlace(got)
		v.recording.Unlock()
	}
	return true
}

func (v *lineVisitor) notePlace(got heard) {
	text := got.get("ticket")
	read := readFaultTicket(v.id, text)
	if read.Epoch == 0 || read.Epoch != v.place.Epoch || read.Number != v.place.Number {
		v.mislead("%s was given number %d of epoch %d", v.place, read.Number, read.Epoch)
	}
	if read.Ahead > v.place.Ahead && v.place.Ahead != room.Unknown {
		v.mislead("%s was told that %d are ahead, and then %d", v.place, v.place.Ahead, read.Ahead)
	}
	v.place.Ticket, v.place.text = read, text
	v.poll = time.Duration(gjson.Get(got.Body, "poll_seconds").Float() * float64(time.Second))
	// A room that stands open, because Redis is late before a line was seen, also says admitted, but gives no pass.
	if got.get("state") == string(room.Admitted) && read.Pass != 0 {
		v.place.admittedAt, v.byVisitor[v.name] = got.received, v.place
	}
}

// stay uses the pass until the visitor has a turn, and then ends it.
func (v *lineVisitor) stay() {
	use, finish := v.browse, v.giveUpPass
	if v.id == faultSale {
		use, finish = v.showPass, v.order
	}
	v.holding.Add(1)
	hasTurn := false
	for !hasTurn && use() {
		hasTurn = v.takeTurn()
		if !hasTurn && !v.pause(150*time.Millisecond) {
			break
		}
	}
	if v.holding.Add(-1); hasTurn && finish() {
		v.served.Add(1)
	} else if hasTurn {
		v.turns.Add(1)
	}
}

// browse accepts no refusal, since a pass outlasts every fault.
func (v *lineVisitor) browse() bool {
	return v.expect(v.ask(http.MethodGet, "/products/1", ""), http.StatusOK, "")
}

func (v *lineVisitor) giveUpPass() bool {
	return v.expect(v.ask(http.MethodDelete, placePathOf(v.id), ""), http.StatusNoContent, "")
}

func (v *lineVisitor) showPass() bool {
	got := v.ask(http.MethodGet, placePathOf(v.id), "")
	if !v.expect(got, http.StatusOK, "no_place") {
		v.noteLoss()
		return false
	}
	if got.get("state") != string(room.Admitted) {
		v.mislead("%s had a pass, and got %s", v.place, got)
	}
	v.noteUse(v.name)
	return true
}

func (v *lineVisitor) noteLoss() {
	v.recording.Lock()
	defer v.recording.Unlock()
	v.place.lost = v.givingUp.Err() == nil
}

// order takes a second token if the first is too old, as it is after a recovery.
func (v *lineVisitor) order() bool {
	for range 20 {
		issued := v.ask(http.MethodPost, "/_flash/sales/"+faultSale+"/tokens", `{"join": false}`)
		if !v.expect(issued, http.StatusCreated, "no_place") {
			break
		}
		held := &ticket{buyer: v.name, token: issued.get("token"), order: path.Base(issued.get("order_url"))}
		v.mu.Lock()
		v.tickets = append(v.tickets, held)
		v.mu.Unlock()
		if got := v.purchase(held, 1); got.won() {
			return true
		} else if got.code() != "token_expired" || !v.pause(100*time.Millisecond) {
			break
		}
	}
	v.noteLoss()
	return false
}
