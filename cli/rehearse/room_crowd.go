package rehearse

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"flashgate/internal/token"
)

// Bounds of a crowd in a room, where everybody waits at once.
const (
	MaxPeople  = 20_000
	MaxScripts = 200
	// AccountsPerScript is below the default draw_per_ip, so all of a script's places take part in the draw.
	AccountsPerScript = 10
)

// Habits say how a crowd in a room behaves.
type Habits struct {
	// Scripts come on top of the crowd's Buyers, who are the people.
	Scripts int
	// ScriptPause lies between two requests of one of a script's accounts.
	ScriptPause time.Duration
	// OwnAddresses gives each visitor, and each script, an address of its own in X-Forwarded-For.
	OwnAddresses bool
}

// RoomCrowd is a crowd in the room of a sale without variants. It is sent once.
type RoomCrowd struct {
	*rush
	Habits
	nudger
	line *lineRecord

	visitors  *errgroup.Group
	addresses atomic.Uint32
	// Whoever holds a pass buys once mayBuy is closed. Whoever waits gives up once isOver says so.
	mayBuy chan struct{}
	isOver func(*waiter) bool
	// claims are what the shop says of each kind, in a sale with tiers.
	claims map[Kind]string
}

// NewRoomCrowd takes the crowd's Concurrency as the number of requests under way at once.
func NewRoomCrowd(crowd Crowd, habits Habits) *RoomCrowd {
	return newCrowdOf(newRush(crowd, roomSteps), habits)
}

func newCrowdOf(r *rush, habits Habits) *RoomCrowd {
	c := &RoomCrowd{rush: r, Habits: habits, mayBuy: make(chan struct{})}
	c.line, c.inFlight = &lineRecord{Record: c.record}, make(chan struct{}, c.Concurrency)
	return c
}

// Send lets the scripts join, and then the people over the given time. It returns once each has bought or has been
// told that nothing is left.
func (c *RoomCrowd) Send(ctx context.Context, joinWithin time.Duration) error {
	close(c.mayBuy)
	c.isOver = func(w *waiter) bool { return w.soldOut }
	return c.run(ctx, func(ctx context.Context) error {
		if err := c.sendScripts(ctx); err != nil {
			return err
		}
		c.sendPeople(ctx, Person, c.Buyers, joinWithin)
		return nil
	})
}

// Shares says what the people and the scripts have got so far. It may be called while the crowd is under way.
func (c *RoomCrowd) Shares() []Share { return c.line.shares(Person, Script) }

// Late counts the places that were taken after the draw.
func (c *RoomCrowd) Late() int {
	return c.line.count(func(p *place) bool { return !p.taken.IsZero() && !p.early })
}

// run waits for all the visitors that direct sends. The first error of any of them stops the rest.
func (c *RoomCrowd) run(ctx context.Context, direct func(context.Context) error) error {
	defer c.client.CloseIdleConnections()
	if err := c.awaitSale(ctx); err != nil {
		return err
	}
	var running context.Context
	c.visitors, running = errgroup.WithContext(ctx)
	c.visitors.Go(func() error { return direct(running) })
	return cmp.Or(c.visitors.Wait(), ctx.Err())
}

// newAddress takes the next of 198.18.0.0/15, which is set aside for tests and is no real visitor's.
func (c *RoomCrowd) newAddress() netip.Addr {
	number := c.addresses.Add(1)
	return netip.AddrFrom4([4]byte{198, 18, byte(number >> 8), byte(number)})
}

func (c *RoomCrowd) newWaiter(kind Kind, name string, from netip.Addr) *waiter {
	buyer := fmt.Sprintf("%s-%s-%s", c.Name, kind, name)
	header := c.headerOf(buyer, from)
	if claims, given := c.claims[kind]; given {
		header.Set(token.RehearsalClaimsHeader, claims)
	}
	return &waiter{crowd: c, place: c.line.newPlace(buyer, kind), header: header}
}

// headerOf sets the address first, so that Identify can sign in from it.
func (c *RoomCrowd) headerOf(buyer string, from netip.Addr) http.Header {
	header := http.Header{}
	if c.OwnAddresses {
		header.Set("X-Forwarded-For", from.String())
	}
	c.Identify(header, buyer)
	return header
}

// sendScripts returns once all their accounts have a place, so that they are ahead of everybody else.
func (c *RoomCrowd) sendScripts(ctx context.Context) error {
	for script := range c.Scripts {
		from := c.newAddress()
		for account := range AccountsPerScript {
			c.record.arrive(Script)
			c.visitors.Go(func() error {
				w := c.newWaiter(Script, fmt.Sprintf("%d-%d", script+1, account+1), from)
				if err := w.join(ctx); err != nil {
					return err
				}
				if _, err := c.purchase(ctx, Purchase, madeUpToken(w.place.buyer), 1); err != nil {
					return err
				}
				return w.stay(ctx)
			})
		}
	}
	return await(ctx, func() bool {
		return c.line.count(func(p *place) bool { return !p.taken.IsZero() }) >= c.Scripts*AccountsPerScript
	})
}

// send starts visitors at random times within a span.
func (c *RoomCrowd) send(ctx context.Context, kind Kind, count int, within time.Duration, visit func(name string) error) {
	for number := range count {
		c.record.arrive(kind)
		c.visitors.Go(func() error {
			if err := sleep(ctx, rand.N(max(within, 1))); err != nil {
				return err
			}
			return visit(fmt.Sprint(number + 1))
		})
	}
}

func (c *RoomCrowd) sendPeople(ctx context.Context, kind Kind, count int, within time.Duration) {
	c.send(ctx, kind, count, within, func(name string) error {
		w := c.newWaiter(kind, name, c.newAddress())
		if err := w.join(ctx); err != nil {
			return err
		}
		return w.stay(ctx)
	})
}

func (c *RoomCrowd) sendLeavers(ctx context.Context, count int) {
	c.send(ctx, Leaver, count, 0, func(name string) error {
		w := c.newWaiter(Leaver, name, c.newAddress())
		if err := w.join(ctx); err != nil {
			return err
		}
		return w.poll(ctx)
	})
}

const placesPerDropper = 5

func (c *RoomCrowd) sendCookieDroppers(ctx context.Context, count int, within time.Duration) {
	c.send(ctx, CookieDropper, count, within, func(name string) error {
		from := c.newAddress()
		for request := range placesPerDropper {
			if err := c.newWaiter(CookieDropper, fmt.Sprintf("%s-%d", name, request+1), from).join(ctx); err != nil {
				return err
			}
		}
		return nil
	})
}

func await(ctx context.Context, holds func() bool) error {
	for !holds() {
		if err := sleep(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}
