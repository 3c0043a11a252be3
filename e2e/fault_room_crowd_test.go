package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"flashgate/internal/token"
	"flashgate/room"
)

const (
	faultShopRoom = "whole-shop"
	faultCapacity = 6
	faultVisitors = 24 // of each room, at once
	faultGrace    = 6 * time.Second
	// presenceDelay is the time that a gateway is given to tell Redis of a place. It needs a fifth of it.
	presenceDelay = time.Second
	// The line goes on without a place whose poll is latePoll late, and ends a place that has missed mostMisses turns.
	latePoll, mostMisses = 3 * time.Second, 3
	visitorHeader        = "X-Visitor"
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
	visitor, address, text string
	// The place was present, and Redis had had time to hear of it, from knownFrom until its last request at askedAt.
	knownFrom, askedAt time.Time
	admittedAt         time.Time
	// lapses counts the polls that were answered so late that the place may have been absent.
	lapses int
	// lost says that the place, or its pass, was taken away. A place that was rightly ended for its missed turns is not lost.
	lost, missed bool
	// spent says that the visitor has finished with the pass, and revived that its ticket worked after that.
	spent, revived bool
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
			// Each has an address of its own, since one address cannot fill a room.
			number := c.buyers.Add(1)
			v.name, v.address, v.place = fmt.Sprint("visitor-", number), fmt.Sprintf("198.18.%d.%d", number/256%256, number%256), nil
			// One in eight drops the ticket. Not at first, when that would hold a slot for 5 s.
			if v.join() && (c.served.Load() == 0 || random.IntN(8) > 0) && v.wait() {
				v.stay()
			}
		})
	}
}

// trySpent shows each gateway the tickets of visitors who had finished by the time of an earlier snapshot.
func (c *roomCrowd) trySpent(earlier []placeRecord) {
	for i, place := range earlier {
		if !place.spent {
			continue
		}
		for at := range *c.gateways.Load() {
			v := lineVisitor{roomCrowd: c, at: at, name: place.visitor, address: place.address, place: &place}
			if v.ask(http.MethodGet, placePathOf(c.id), "").code() != "no_place" {
				c.recording.Lock()
				c.places[i].revived = true
				c.recording.Unlock()
			}
		}
	}
}
