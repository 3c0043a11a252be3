package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"flashgate/internal/testkit"
	"flashgate/room"
)

// roomStretch is the number of units that belong to one strike. It comes within the first fifth.
const roomStretch = 30

// roomTrial is a sale with a room, and a room in front of the shop, under one kind of fault.
type roomTrial struct {
	*trial
	ofShop, ofSale *roomCrowd
	// drawAt is zero unless a scenario's preparation sets it.
	drawAt time.Time
	// lost is true once Redis has been made to lose the rooms.
	lost bool
}

// roomScenario is a scenario for rooms.
type roomScenario struct {
	name    string
	prepare func(*roomTrial) (strike func())
	once    bool
}

func (s roomScenario) play(t *testing.T, seed uint64, strikes int) *verdict {
	r := &roomTrial{trial: newTrial(t, seed, strikes*roomStretch+10)}
	r.ofShop, r.ofSale = newRoomCrowd(&r.crowd, faultShopRoom), newRoomCrowd(&r.crowd, faultSale)
	r.stir = func() { r.release(faultCapacity) }
	points := make([]int64, strikes)
	for i := range points {
		points[i] = 1 + r.random.Int64N(roomStretch/5)
	}
	binary(t)
	strike := s.prepare(r)
	r.open()

	ctx, giveUp := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	dismiss := func() {
		r.leaving.Store(true)
		giveUp()
		r.leave()
		watching.Wait()
	}
	defer dismiss()
	r.givingUp = ctx
	var histories [2]roomHistory
	for i, c := range r.crowds() {
		watching.Go(func() { histories[i] = watchRoom(ctx, r.store, c.id) })
		c.gather(seed)
	}
	var struck [2][]placeRecord
	for _, point := range points {
		if r.awaitLines(); r.drawAt.IsZero() {
			r.advance(point)
			r.awaitInside()
		}
		strike()
		struck = [2][]placeRecord{r.ofShop.snapshot(), r.ofSale.snapshot()}
		r.advance(faultCapacity)
	}
	// Everybody who waits in front of the shop now must get in, and the sale must sell what comes back.
	r.ofSale.grant(int64(2 * r.stock))
	r.ofShop.grant(faultVisitors)
	soldOut := r.sellOut() && r.cancelSome() && r.sellOut()
	r.awaitTurns(r.ofShop)
	if soldOut {
		r.awaitEmptySale()
	}
	for i, c := range r.crowds() {
		c.trySpent(struck[i])
	}
	dismiss()
	if soldOut {
		// The checker takes a token's last answer for what its buyer is told in the end.
		lastRound, stop := context.WithTimeout(context.Background(), testkit.Timeout)
		defer stop()
		r.givingUp = lastRound
		r.sendAllAgain()
	}

	found := check(r.evidence())
	for i, c := range r.crowds() {
		places := c.snapshot()
		pairs := found.checkRoom(c.id, places, histories[i])
		t.Logf("room %s: %d places, %d served, the order of %d pairs judged", c.id, len(places), c.served.Load(), pairs)
		if pairs == 0 && len(found.broken) == 0 {
			t.Errorf("the order in room %s could not be judged", c.id)
		}
	}
	if !r.lost {
		r.expectNoLossReported()
	}
	return found
}

func (r *roomTrial) crowds() [2]*roomCrowd { return [2]*roomCrowd{r.ofShop, r.ofSale} }

func (r *roomTrial) open() {
	shop := httptest.NewServer(r.ofShop)
	r.t.Cleanup(shop.Close)
	r.Shop, r.rule = shop.URL, "{name: products, match: {path: /products/**}, room: "+faultShopRoom+"}"
	r.declareRooms()
	r.trial.open()
}

// declareRooms gives passes more time than a trial takes, so a slot that a fault has leaked does not come back by itself.
func (r *roomTrial) declareRooms() {
	keys := fmt.Sprintf("capacity: %d, grace: %s, stay: 10m", faultCapacity, faultGrace)
	r.saleFields = []string{"room", "{" + keys + "}"}
	if !r.drawAt.IsZero() {
		r.saleFields, keys = append(r.saleFields, "starts_at", timeYAML(r.drawAt)), keys+", draw_at: "+timeYAML(r.drawAt)
	}
	r.declare(r.stock)
	_, rules, _ := strings.Cut(r.Extra, "\n")
	r.Extra = fmt.Sprintf("rooms: [{id: %s, idle: 5m, %s}]\n%s", faultShopRoom, keys, rules)
}

// awaitLines waits until each visitor is inside, or known to Redis as present.
func (r *roomTrial) awaitLines() {
	r.t.Helper()
	for _, c := range r.crowds() {
		testkit.Eventually(r.t, "room "+c.id+" has its whole line", func() bool {
			settled := c.holding.Load()
			for _, place := range c.snapshot() {
				if place.Pass == 0 && !place.lost && !place.missed && !place.knownFrom.IsZero() && place.knownFrom.Before(time.Now()) {
					settled++
				}
			}
			return settled >= faultVisitors
		})
	}
}

// release lets that many more visitors of each room finish.
func (r *roomTrial) release(turns int64) {
	for _, c := range r.crowds() {
		c.grant(turns)
	}
}

// advance is release, and waits until all who were released have finished.
func (r *roomTrial) advance(turns int64) {
	r.t.Helper()
	r.release(turns)
	for _, c := range r.crowds() {
		r.awaitTurns(c)
	}
}

func (r *roomTrial) awaitTurns(c *roomCrowd) {
	r.t.Helper()
	testkit.Eventually(r.t, "the line of room "+c.id+" moves", func() bool { return c.served.Load() >= c.granted })
}

// awaitInside waits until both rooms have a visitor who holds a pass.
func (r *roomTrial) awaitInside() {
	r.t.Helper()
	testkit.Eventually(r.t, "somebody is inside", func() bool { return r.ofShop.holding.Load() > 0 && r.ofSale.holding.Load() > 0 })
}

// awaitEmptySale finds slots and units that were set aside and never given back.
func (r *roomTrial) awaitEmptySale() {
	r.t.Helper()
	testkit.Eventually(r.t, "the sale's room is empty, and holds no unit", func() bool {
		figures := r.store.HMGet(r.t.Context(), faultRoomKeys.State, "inside", "held:").Val()
		return len(figures) == 2 && figures[0] == "0" && figures[1] == "0"
	})
}

func (r *roomTrial) expectNoLossReported() {
	for _, n := range r.nodes {
		if n.metric(lossesSeries) != 0 || strings.Contains(n.Output(), lossLogLine) {
			r.t.Error("a node reports that Redis lost a room")
		}
	}
	for _, c := range r.crowds() {
		if notice := r.worker().admin(http.MethodGet, "/api/rooms/"+c.id, "").get("notice"); notice != "" {
			r.t.Errorf("room %s has the notice %q", c.id, notice)
		}
	}
}

// outage takes Redis away while both rooms have a line. Passes must work, and a newcomer must not get past the line.
func (r *roomTrial) outage(cause func()) {
	r.t.Helper()
	cause()
	for _, n := range r.nodes {
		n.awaitRoomsAway(len(r.crowds()))
		held := n.request(http.MethodGet, "/products/1", "", visitorHeader, "a newcomer").is(r.t, http.StatusTooManyRequests, "in_line")
		if held.Header.Get(room.TicketHeader) != "" {
			r.t.Error("a newcomer got a place while Redis was away")
		}
	}
	views := r.ofShop.views.Load()
	testkit.Eventually(r.t, "passes work while Redis is away", func() bool { return r.ofShop.views.Load() > views+faultCapacity })
	r.felt(func() {})
	// Some outages are shorter, and some longer, than the 3 s after which Redis waits for the gateways' news.
	time.Sleep(time.Duration(r.random.IntN(3000)) * time.Millisecond)
}
