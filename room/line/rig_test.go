package line

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"flashgate/internal/metrics"
	"flashgate/internal/redisconn"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
	"flashgate/internal/testkit"
	"flashgate/room"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testScripts read the time from a key, always draw alike, and keep so few events that gateways often have to catch up.
var testScripts = loadScripts(func(name string) string {
	source := Source(name)
	for old, replacement := range map[string]string{
		"call('TIME')": "call('HMGET', 'clock', 's', 'us')", "== 'sale', ARGV[8]": "== 'sale', 'fixed'", "KEPT_MS = 5000,": "KEPT_MS = 40,",
	} {
		if strings.Count(source, old) != 1 {
			panic("room.lua no longer has " + old)
		}
		source = strings.Replace(source, old, replacement, 1)
	}
	return source
})

// rig is a room on a real Redis, with a clock that only the test moves. Its gateways sync only when they are told to.
type rig struct {
	t        testing.TB
	redis    *testkit.Redis
	conn     *redisconn.Conn
	settings *room.Settings
	now      time.Time
	joined   int

	// These are unset in front of a shop.
	sale     *stock.Sale
	terms    sale.Terms
	paused   bool
	revision int64
}

var variants = []string{"41", "42", "43"}

// beginSale gives the room its sale, with that many units of each variant.
func (r *rig) beginSale(units int64) {
	r.terms = sale.Terms{
		ID: "drop", Price: "1", Currency: "EUR", PerBuyer: 3, MaxQueued: 1e6, StartsAt: r.settings.DrawAt, EndsAt: r.now.Add(time.Hour),
		Room: &r.settings.Terms,
	}
	for _, id := range variants {
		r.terms.Variants = append(r.terms.Variants, sale.Variant{ID: id, Stock: units})
	}
	r.sale = stock.New(r.conn).Sale("drop")
	must(r.t, r.sale.Begin(r.t.Context(), 1))
	must(r.t, r.revise())
}

func (r *rig) revise() error {
	r.revision++
	return r.sale.Revise(r.t.Context(), stock.Revision{Epoch: 1, Number: r.revision, Terms: r.terms, Paused: r.paused})
}

func newRig(t testing.TB, settings room.Settings) *rig {
	r := &rig{t: t, redis: testkit.StartRedis(t), settings: &settings, now: time.Now().Add(time.Hour).Truncate(time.Second)}
	var err error
	r.conn, err = redisconn.Open(r.redis.Settings(), metrics.New(), zap.NewNop())
	must(t, err)
	t.Cleanup(r.conn.Close)
	settings.ID = "drop"
	r.pass(0)
	return r
}

func shopRoom(capacity int64) room.Settings {
	return room.Settings{Terms: room.Terms{Capacity: capacity, Stay: 30 * time.Minute, Grace: 90 * time.Second}, Idle: 5 * time.Minute}
}

func (r *rig) pass(d time.Duration) {
	r.now = r.now.Add(d)
	must(r.t, r.conn.Client.HSet(r.t.Context(), "clock", "s", r.now.Unix(), "us", r.now.Nanosecond()/1000).Err())
}

// passSyncing lets time pass as it does between gateways that work.
func (r *rig) passSyncing(d time.Duration, gateways ...*Line) {
	for ; d > 0; d -= 500 * time.Millisecond {
		r.pass(min(d, 500*time.Millisecond))
		r.sync(gateways...)
	}
}

func (r *rig) gateway() *Line {
	l := New(r.conn, r.settings, zap.NewNop())
	l.scripts, l.now = testScripts, func() time.Time { return r.now }
	r.sync(l)
	return l
}

func (r *rig) sync(gateways ...*Line) {
	r.t.Helper()
	for _, l := range gateways {
		must(r.t, l.Sync())
	}
}

// settle syncs until news has gone round.
func (r *rig) settle(gateways ...*Line) {
	for range 4 {
		r.sync(gateways...)
	}
}

func (r *rig) nextAddress() netip.Addr {
	r.joined++
	return netip.AddrFrom4([4]byte{10, byte(r.joined >> 16), byte(r.joined >> 8), byte(r.joined)})
}

// join takes a place from a new address, and sends its ticket back once.
func (r *rig) join(l *Line) *Visit {
	r.t.Helper()
	v := new(Visit)
	must(r.t, l.Take(v, Newcomer{Address: r.nextAddress(), MayWait: true}))
	v.Done(l.now)
	r.ask(l, v)
	return v
}

func (r *rig) ask(l *Line, v *Visit) Standing {
	v.Returned = true
	l.Ask(v, r.now)
	v.Done(l.now)
	return v.Standing
}

func (r *rig) expect(l *Line, v *Visit, want Standing, why string) {
	r.t.Helper()
	if got := r.ask(l, v); got != want {
		r.t.Fatalf("%s: the standing is %d, want %d", why, got, want)
	}
}

func (r *rig) status() room.Status {
	s := newStore(r.conn, r.settings.ID)
	s.scripts = testScripts
	status, err := s.steer(r.t.Context(), r.settings, Change{})
	must(r.t, err)
	return status
}
