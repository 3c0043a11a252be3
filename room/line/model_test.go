package line

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strconv"
	"testing"
	"time"

	"flashgate/internal/stock"
	"flashgate/internal/token"
	"flashgate/room"
)

const (
	modelSteps = 1200
	lossEvery  = 170
	modelGrace = 12 * time.Second
)

var carrier = netip.MustParseAddr("100.64.0.1")

// member is one visitor, with what the model knows that no gateway is asked for.
type member struct {
	buyer    string
	visit    Visit
	position int64
	want     room.Want
	address  netip.Addr
	// asked has, by gateway, until when the place is present there. offered is the same as of that gateway's last sync.
	asked, offered map[*Line]time.Time
	passes         map[int64]bool // that it has held
	// steady says that it has been present, with one want, ever since it joined.
	steady             bool
	cameBack, sentBack bool
	slots              map[int64]bool // that were kept for it
	lastAhead          int64
}

// model sends visitors through several gateways at random, and holds each step against the six promises. It takes the
// passes from Redis itself.
type model struct {
	*rig
	random    *rand.Rand
	gateways  []*Line
	syncedAt  map[*Line]time.Time
	members   []*member
	passes    map[int64]passRecord
	stalledTo time.Time // until then the line may wait for a gateway that has died

	failOver func()    // to a replica that lags, if there is one
	heldTo   time.Time // until then nobody may be let in, after a loss

	sold map[string]int64
	seen map[string]int
}

func TestASeededCrowdIsGivenTheSixPromises(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			m := newModel(t, seed)
			for step := range modelSteps {
				m.step(step)
			}
			t.Log(m.seen)
			for _, event := range []string{"let in", "let in after an absence", "passed at once", "nobody stalled", "a line outlived a loss"} {
				if m.seen[event] == 0 {
					t.Errorf("the run never met: %s", event)
				}
			}
		})
	}
}

// newModel makes a shop's room for an even seed and a sale's for an odd one, of which every second has no capacity.
func newModel(t *testing.T, seed uint64) *model {
	settings := room.Settings{Terms: room.Terms{Capacity: 3 + int64(seed), Stay: 6 * time.Second, Grace: modelGrace}, Idle: 4 * time.Second}
	settings.OfSale, settings.ByBuyer = seed%2 == 1, seed%2 == 1 || seed%4 == 2
	if seed%4 == 3 {
		settings.Capacity = 0
	}
	m := &model{rig: newRig(t, settings), random: rand.New(rand.NewPCG(seed, 14)), syncedAt: map[*Line]time.Time{}, sold: map[string]int64{}, seen: map[string]int{}}
	m.settings.DrawAt = m.now.Add(5 * time.Second)
	if settings.OfSale {
		m.beginSale(4)
	}
	for range 3 {
		m.gateways = append(m.gateways, m.gateway())
	}
	return m
}

func (m *model) step(step int) {
	l := m.gateways[m.random.IntN(len(m.gateways))]
	// Nobody joins for a while, so that the line also runs empty.
	if step == modelSteps*2/3 {
		m.advance(2*modelGrace + 8*time.Second)
		m.restock(40)
		m.checkOpenDoor(l)
	}
	switch dice := m.random.IntN(100); {
	case dice < 16 || len(m.members) == 0 || step < 60:
		m.joinAt(l)
	case dice < 48:
		m.pollAt(l, m.pick())
	case dice < 54:
		m.pollMost()
	case dice < 68:
		m.syncAt(l)
	case dice < 76:
		m.advance(time.Duration(100+m.random.IntN(12)*100) * time.Millisecond)
	case dice < 78:
		m.leaveAt(l, m.pick())
	case dice < 88:
		m.finishOne(l)
	case dice < 91:
		m.joinAgain(l, m.pick())
	case dice < 94:
		m.changeAt(l, m.pick())
	case dice < 96:
		m.restock([]int64{1, 1, 2, -1, -2, 25}[m.random.IntN(6)])
	case dice < 99:
		m.checkNoStall()
	case m.random.IntN(3) == 0:
		m.restart(l)
	}
	switch step % lossEvery {
	case lossEvery - 30:
		m.failOver = m.replicate()
	case lossEvery - 1:
		m.lose(step / lossEvery)
	}
}

func (m *model) pollMost() {
	for _, v := range slices.Clone(m.members) {
		if m.random.IntN(10) < 7 {
			m.pollAt(m.gateways[m.random.IntN(len(m.gateways))], v)
		}
	}
}

func (m *model) pick() *member { return m.members[m.random.IntN(len(m.members))] }

func (m *model) drop(v *member) {
	m.members = slices.DeleteFunc(m.members, func(other *member) bool { return other == v })
}

func (m *model) randomWant() room.Want {
	if m.sale == nil {
		return room.Want{}
	}
	return room.Want{Variant: room.VariantOf(variants[m.random.IntN(len(variants))]), Quantity: []int64{1, 1, 2, 3}[m.random.IntN(4)]}
}

func (m *model) advance(d time.Duration) {
	for ; d > 0; d -= 400 * time.Millisecond {
		m.pass(min(d, 400*time.Millisecond))
		for _, l := range m.gateways {
			if m.now.Sub(m.syncedAt[l]) > 600*time.Millisecond {
				m.syncAt(l)
			}
		}
		for _, v := range m.members {
			v.steady = v.steady && m.isPresent(v.offered)
		}
	}
	// The purchase script has Redis's own clock, which is an hour behind.
	if m.sale != nil && m.now.After(m.terms.StartsAt.Add(2*time.Second)) && m.terms.StartsAt.After(time.Now()) && m.figure("drawn_at") != 0 {
		m.terms.StartsAt = time.Now().Add(-time.Hour)
		must(m.t, m.revise())
	}
}

// restart loses who is present at a gateway, which the promises allow once the line has waited for its visitors.
func (m *model) restart(l *Line) {
	fresh := m.replace(l)
	m.syncAt(fresh)
	m.syncAt(fresh)
}

func (m *model) replace(l *Line) *Line {
	l.Save()
	fresh := m.start(l.folder)
	m.gateways[slices.Index(m.gateways, l)], m.stalledTo = fresh, m.now.Add(modelGrace+2*time.Second)
	for _, v := range m.members {
		delete(v.asked, l)
		delete(v.offered, l)
		v.steady = v.steady && m.isPresent(v.offered)
	}
	return fresh
}

func (m *model) isPresent(asked map[*Line]time.Time) bool {
	for _, until := range asked {
		if m.now.Before(until) {
			return true
		}
	}
	return false
}

func (m *model) joinAt(l *Line) *member {
	v := &member{want: m.randomWant(), asked: map[*Line]time.Time{}, offered: map[*Line]time.Time{}, passes: map[int64]bool{}, slots: map[int64]bool{}, lastAhead: room.Unknown}
	if v.address = m.nextAddress(); m.random.IntN(3) == 0 {
		v.address = carrier
	}
	if m.settings.ByBuyer {
		v.buyer = fmt.Sprint("buyer-", m.joined)
	}
	must(m.t, l.Take(&v.visit, Newcomer{Address: v.address, Buyer: v.buyer, Want: v.want, MayWait: true}))
	v.visit.Done(l.now)
	m.audit()
	m.members = append(m.members, v)
	if m.random.IntN(10) > 0 { // the others drop the ticket for now
		v.steady = true
		m.pollAt(l, v)
		m.syncAt(l)
	}
	return v
}

func (m *model) joinAgain(l *Line, v *member) {
	if v.buyer == "" || !m.isWaiting(v) {
		return
	}
	var again Visit
	must(m.t, l.Take(&again, Newcomer{Address: m.nextAddress(), Buyer: v.buyer, Want: m.randomWant(), MayWait: true}))
	again.Done(l.now)
	if again.Ticket.Number != v.visit.Ticket.Number || again.Ticket.Want != v.want {
		m.t.Fatalf("promise 1: taking place %d again gave %+v", v.visit.Ticket.Number, again.Ticket)
	}
	m.audit()
}

func (m *model) pollAt(l *Line, v *member) {
	calls, wasAway := l.calls.Load(), !m.isPresent(v.asked) && len(v.asked) > 0
	standing := m.ask(l, &v.visit)
	if l.calls.Load() > calls {
		if m.ask(l, &v.visit); len(v.slots) == 0 || l.calls.Load() > calls+1 {
			m.t.Fatalf("promise 5: a poll of place %d called Redis, and not just to collect a slot", v.visit.Ticket.Number)
		}
		m.audit()
	}
	switch standing {
	case None:
		if m.isWaiting(v) && l.mirror.applied == m.figure("logged") {
			m.t.Fatalf("promise 2: place %d is told that it has none", v.visit.Ticket.Number)
		} else if !m.isWaiting(v) {
			m.drop(v)
		}
	case Inside:
		if v.passes[v.visit.Ticket.Pass] = true; len(v.passes) > 1 {
			m.t.Fatalf("promise 2: place %d was let in twice", v.visit.Ticket.Number)
		}
	default:
		stays := min(v.visit.Place.Poll+3*time.Second, modelGrace)
		if m.sale != nil && len(v.slots) == 0 {
			stays = modelGrace
		}
		v.asked[l], v.cameBack = m.now.Add(stays), v.cameBack || wasAway
		m.checkAhead(v)
	}
}

func (m *model) checkAhead(v *member) {
	ahead := v.visit.Place.Ahead
	if ahead == room.Unknown || !m.isWaiting(v) {
		return
	}
	var certain int64
	for _, other := range m.members {
		if other.steady && m.isWaiting(other) && m.positionOf(other) < m.positionOf(v) {
			certain++
		}
	}
	if ahead < certain || v.lastAhead != room.Unknown && ahead > v.lastAhead {
		m.t.Fatalf("place %d is told %d ahead after %d, and %d are", v.visit.Ticket.Number, ahead, v.lastAhead, certain)
	}
	v.lastAhead = ahead
}

func (m *model) syncAt(l *Line) {
	m.sync(l)
	m.syncedAt[l] = m.now
	for _, v := range m.members {
		if at, asked := v.asked[l]; asked {
			v.offered[l] = at
		}
	}
	m.audit()
}

func (m *model) leaveAt(l *Line, v *member) {
	must(m.t, l.Leave(&v.visit.Ticket))
	m.drop(v)
	m.audit()
}

func (m *model) changeAt(l *Line, v *member) {
	if m.sale == nil {
		return
	}
	want := m.randomWant()
	err := l.Change(&v.visit, v.buyer, want)
	if v.visit.Done(l.now); err == nil {
		v.want, v.steady = want, false
		clear(v.offered)
		// Until the gateways have heard of the change, their offers are for the old want.
		clear(v.asked)
	} else if !errors.Is(err, ErrGone) && !errors.Is(err, ErrNotEnough) {
		m.t.Fatal(err)
	}
	m.audit()
}

// finishOne has a visitor who is inside go: with an order in a sale, which its units must be there for.
func (m *model) finishOne(l *Line) {
	for _, v := range m.members {
		p, found := m.passOf(v)
		if !found || !p.collected || v.visit.Standing != Inside || v.visit.Ticket.Pass != p.id {
			continue
		}
		if m.sale == nil {
			m.leaveAt(l, v)
			return
		}
		if m.terms.StartsAt.After(time.Now()) {
			return
		}
		if outcome := m.buy(v, p); outcome != stock.Accepted {
			m.t.Fatalf("promise 3: the purchase of pass %+v had outcome %d", p, outcome)
		}
		m.sold[p.want.Variant.String()] += p.want.Quantity
		if outcome := m.buy(v, p); outcome == stock.Accepted {
			m.t.Fatalf("promise 2: pass %+v made a second order", p)
		}
		m.drop(v)
		m.syncAt(l)
		return
	}
}

func (m *model) buy(v *member, p passRecord) stock.Outcome {
	status, err := m.sale.Status(m.t.Context())
	must(m.t, err)
	signer, variant := token.NewSigner([]string{"secret"}), p.want.Variant.String()
	text, _ := signer.Issue(nil, "drop", token.Grant{
		Variant: variant, Buyer: v.buyer, Epoch: 1, Round: status.Stocks[m.terms.VariantIndex(variant)].Round, ExpiresAt: time.UnixMilli(p.endsAt),
	})
	purchase := stock.Purchase{Quantity: p.want.Quantity}
	signer.Verify("drop", text, &purchase.Claims)
	must(m.t, m.sale.Purchase(&purchase))
	return purchase.Outcome
}

func (m *model) restock(by int64) {
	for i := range m.terms.Variants {
		if variant := &m.terms.Variants[i]; by == 40 || m.random.IntN(2) == 0 {
			variant.Stock += by
			if err := m.revise(); errors.As(err, new(stock.SoldError)) {
				variant.Stock -= by
			} else {
				must(m.t, err)
			}
		}
	}
	m.audit()
}

func (m *model) figure(name string) int64 {
	value, _ := strconv.ParseInt(m.conn.Client.HGet(m.t.Context(), m.gateways[0].keys.State, name).Val(), 10, 64)
	return value
}

func (m *model) passOf(v *member) (passRecord, bool) {
	for _, p := range m.passes {
		if t := &v.visit.Ticket; p.id == t.Pass || p.number != 0 && p.number == t.Number {
			return p, true
		}
	}
	return passRecord{}, false
}

// isWaiting reports whether a place has yet to be let in, whether or not it is present.
func (m *model) isWaiting(v *member) bool {
	_, hasPass := m.passOf(v)
	return v.visit.Ticket.Number != 0 && !hasPass && len(v.passes) == 0 && !v.sentBack
}

// positionOf works the draw out from the seed, apart from any gateway.
func (m *model) positionOf(v *member) int64 {
	if v.position == 0 {
		seed := m.conn.Client.HGet(m.t.Context(), m.gateways[0].keys.State, "seed").Val()
		order := newDraw(seed, m.figure("early"), &bitset{}, nil)
		v.position = order.position(v.visit.Ticket.Number)
	}
	return v.position
}

// freeUnits are those that are neither sold nor in one of the passes.
func (m *model) freeUnits(passes map[int64]passRecord) map[string]int64 {
	free := map[string]int64{}
	for _, variant := range m.terms.Variants {
		free[variant.ID] = variant.Stock - m.sold[variant.ID]
	}
	for _, p := range passes {
		free[p.want.Variant.String()] -= p.want.Quantity
	}
	return free
}

// audit reads the passes after a step, and checks promises 1 to 3 for each new one.
func (m *model) audit() {
	old := m.passes
	var err error
	m.passes, err = m.gateways[0].readPasses(m.t.Context())
	must(m.t, err)
	if capacity := m.settings.Capacity; capacity > 0 && int64(len(m.passes)) > capacity {
		m.t.Fatalf("promise 3: %d passes at a capacity of %d", len(m.passes), capacity)
	}
	for variant, units := range m.freeUnits(m.passes) {
		if units < 0 {
			m.t.Fatalf("promise 3: passes hold %d units of %s too many", -units, variant)
		}
	}
	for _, v := range m.members {
		if p, found := m.passOf(v); found && p.collected {
			v.passes[p.id] = true
		} else if found {
			v.steady, v.slots[p.id] = false, true
		} else if len(v.slots) > 0 {
			m.checkMisses(v, old)
		}
	}
	for id, p := range m.passes {
		if _, known := old[id]; !known {
			m.checkTurn(p)
		}
	}
}

// checkMisses looks at a place whose slot may just have gone. One of a sale's that ran out in an outage waits again too.
func (m *model) checkMisses(v *member, old map[int64]passRecord) {
	for id, p := range old {
		if p.number != v.visit.Ticket.Number {
			continue
		}
		closed := m.conn.Client.GetBit(m.t.Context(), m.keys().Closed, p.number).Val() == 1
		switch clear(v.offered); {
		case p.collected && !closed && m.sale != nil && m.seen["a line outlived a loss"] > 0:
			delete(v.passes, id)
		case !p.collected && closed && len(v.slots) < 3:
			m.t.Fatalf("promise 2: place %d lost its position after %d turns", p.number, len(v.slots))
		case !p.collected && closed:
			v.sentBack = true
			m.seen["sent to the back"]++
		}
		clear(v.asked)
	}
}

// isBarred is the limit of promise 2, among these passes.
func (m *model) isBarred(v *member, passes map[int64]passRecord) bool {
	held := 0
	for _, p := range passes {
		held += int(flag(p.address == AddressOf(v.address)))
	}
	capacity := m.settings.Capacity
	return capacity >= 4 && int64(len(passes)) >= capacity-capacity/4 && held >= 2
}

func (m *model) checkTurn(p passRecord) {
	if m.now.Before(m.heldTo) {
		m.t.Fatalf("pass %+v was given before the places had time to ask after a loss", p)
	}
	if m.now.Before(m.settings.DrawAt) {
		m.t.Fatalf("promise 1: pass %+v before the draw", p)
	}
	position := int64(room.MaxPlaces)
	if at := slices.IndexFunc(m.members, func(v *member) bool { return p.number != 0 && v.visit.Ticket.Number == p.number }); at >= 0 {
		v := m.members[at]
		if position = m.positionOf(v); p.want != v.want {
			m.t.Fatalf("place %d wants %+v, and got %+v", p.number, v.want, p.want)
		}
		if v.cameBack {
			m.seen["let in after an absence"]++
		}
		m.seen["let in"]++
	} else if p.number == 0 {
		m.seen["passed at once"]++
	}
	earlier := maps.Clone(m.passes)
	maps.DeleteFunc(earlier, func(id int64, _ passRecord) bool { return id >= p.id })
	free := m.freeUnits(earlier)
	if p.address == AddressOf(carrier) && m.isBarred(&member{address: carrier}, earlier) {
		m.t.Fatalf("pass %+v went to an address that has its share", p)
	}
	for _, other := range m.members {
		its, hasPass := m.passOf(other)
		waited := m.isWaiting(other) || hasPass && its.id > p.id
		if waited && !m.isBarred(other, earlier) && m.isPresent(other.offered) && m.positionOf(other) < position && other.want.Quantity <= free[other.want.Variant.String()] {
			m.t.Fatalf("promise 2: pass %+v at position %d overtook position %d, which wants %d of %s",
				p, position, other.position, other.want.Quantity, other.want.Variant)
		}
	}
}

// checkNoStall lets no time pass, so absent places can cost none.
func (m *model) checkNoStall() {
	if m.now.Before(m.stalledTo) || m.now.Before(m.settings.DrawAt.Add(2*time.Second)) {
		return
	}
	for quiet := 0; quiet < 3; quiet++ {
		before := m.figure("last_pass")
		for _, l := range m.gateways {
			m.syncAt(l)
		}
		if m.figure("last_pass") != before {
			quiet = -1
		}
	}
	free := m.freeUnits(m.passes)
	for _, v := range m.members {
		hasSlot := m.settings.Capacity == 0 || int64(len(m.passes)) < m.settings.Capacity
		if hasSlot && !m.isBarred(v, m.passes) && m.isWaiting(v) && m.isPresent(v.asked) && v.want.Quantity <= free[v.want.Variant.String()] {
			m.t.Fatalf("promise 4: place %d waits beside a free slot", v.visit.Ticket.Number)
		}
	}
	m.seen["nobody stalled"]++
}

func (m *model) checkOpenDoor(l *Line) {
	if v := m.joinAt(l); v.visit.Ticket.Number != 0 || v.visit.Standing != Inside {
		m.t.Fatalf("promise 6: with nobody present or inside, a newcomer got %+v", v.visit.Ticket)
	}
}
