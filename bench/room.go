package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	adminclient "flashgate/admin/client"
	"flashgate/internal/testkit"
	"flashgate/room"
)

// roomTerms fill in a room's keys. A sale's room has all defaults unless it is given a capacity and a grace.
type roomTerms struct {
	ID       string
	Capacity int
	Grace    time.Duration
	DrawAt   time.Time // zero for no draw
}

// Given and Draw are for the config file.
func (t roomTerms) Given() bool { return t.ID != "" }

func (t roomTerms) Draw() string {
	if t.DrawAt.IsZero() {
		return ""
	}
	return t.DrawAt.UTC().Format(time.RFC3339)
}

// distantDraw is after the end of any row. A row brings it forward when its visitors have their places.
func distantDraw() time.Time { return time.Now().Add(2 * rowLimit) }

// waitingRoom is flashgate with one room, and the tickets that its visitors hold.
type waitingRoom struct {
	*server
	lab     *lab
	market  *market // nil for a room in front of the shop
	id      string
	admin   *adminclient.Client
	tickets []string     // by visitor
	signIns []string     // the field with each visitor's JWT; nil if a header names the buyers
	orders  atomic.Int64 // that the visitors have made
}

func (l *lab) openShopRoom(shop string, terms roomTerms, visitors int) *waitingRoom {
	terms.ID = "shop"
	return l.roomAt(l.startFlashgate(settings{Shop: shop, Redis: testkit.StartRedis(l), Room: terms}), nil, visitors)
}

func (l *lab) openSaleRoom(with settings, terms roomTerms, visitors int) *waitingRoom {
	with.Sales = saleIDs(1)
	with.Room, with.Room.ID = terms, with.Sales[0]
	m := l.startMarket(with)
	m.await(with.Room.ID, "upcoming")
	return l.roomAt(m.server, m, visitors)
}

func (l *lab) roomAt(s *server, m *market, visitors int) *waitingRoom {
	r := &waitingRoom{server: s, lab: l, market: m, id: s.configured.Room.ID, tickets: make([]string, visitors)}
	r.admin = adminclient.New("http://"+s.configured.Admin, "admin-"+secret)
	l.Cleanup(r.admin.Close)
	testkit.Eventually(l, "the gateway knows the room", func() bool {
		_, body := ask(http.MethodGet, "http://"+s.address+r.placePath(), http.Header{})
		var refusal struct{ Code string }
		return json.Unmarshal([]byte(body), &refusal) == nil && refusal.Code == "no_place"
	})
	return r
}

func (r *waitingRoom) placePath() string { return "/_flash/rooms/" + r.id + "/place" }

// cookie is the field in which a browser sends the visitor's ticket.
func (r *waitingRoom) cookie(visitor int) string {
	if r.tickets[visitor] == "" {
		return ""
	}
	return "Cookie: " + room.CookiePrefix + r.id + "=" + r.tickets[visitor] + "\r\n"
}

// place is what the benchmark reads of one.
type place struct {
	State       room.State `json:"state"`
	Ticket      string     `json:"ticket"`
	PollSeconds float64    `json:"poll_seconds"`
	Ahead       *int64     `json:"ahead"`
	SoldOut     bool       `json:"sold_out"`
}

func (p place) nextPoll() time.Duration { return time.Duration(p.PollSeconds * float64(time.Second)) }

// askPlace takes a place for a visitor who has no ticket, and polls for one who has.
func (r *waitingRoom) askPlace(c *connection, visitor int) (got place, err error) {
	method, fields := http.MethodGet, r.cookie(visitor)
	if r.tickets[visitor] == "" {
		method = http.MethodPost
	}
	if r.signIns != nil {
		fields += r.signIns[visitor]
	}
	if err := c.send(visitor, method, r.placePath(), fields); err != nil {
		return got, err
	}
	if c.reply.StatusCode() != http.StatusOK || json.Unmarshal(c.reply.Body(), &got) != nil || got.Ticket == "" {
		return got, c.unexpected()
	}
	r.tickets[visitor] = got.Ticket
	return got, nil
}

// expectPlace is one request for the visitor's place, which must be in the state.
func (r *waitingRoom) expectPlace(want room.State) step {
	return func(c *connection, visitor int) (time.Duration, error) {
		got, err := r.askPlace(c, visitor)
		if err == nil && got.State != want {
			err = c.unexpected()
		}
		return finished, err
	}
}

// join has visitors take a place before the draw and then poll once, which makes them present.
func (r *waitingRoom) join(first, count int) (taking, polling sample) {
	taking = r.lab.drive(r.server, first, count, r.expectPlace(room.BeforeDraw))
	return taking, r.lab.drive(r.server, first, count, r.expectPlace(room.BeforeDraw))
}

// waitAndBuy is a visitor in a sale's room, who polls as told, buys when let in, and gives up when all is sold.
func (r *waitingRoom) waitAndBuy(c *connection, visitor int) (time.Duration, error) {
	got, err := r.askPlace(c, visitor)
	switch {
	case err != nil:
		return finished, err
	case got.State == room.Admitted:
		bought, err := c.buy(visitor, r.id, r.cookie(visitor))
		if !bought && err == nil {
			return finished, fmt.Errorf("no unit was set aside for a pass: %w", c.unexpected())
		}
		r.orders.Add(1)
		return finished, err
	case got.SoldOut:
		return finished, nil
	case got.State == room.Over:
		return finished, c.unexpected()
	default:
		return got.nextPoll(), nil
	}
}

// draw brings the draw forward, and returns when it has been held.
func (r *waitingRoom) draw() {
	// The reload must be in force before the time that it names.
	at := time.Now().Add(3 * time.Second).Truncate(time.Second)
	r.lab.reload(r.server, func(with *settings) { with.Room.DrawAt = at })
	time.Sleep(time.Until(at))
	c := r.lab.newConnection(r.server)
	testkit.Eventually(r.lab, "the draw is held", func() bool {
		got, err := r.askPlace(c, 0)
		r.lab.must(err)
		return got.State != room.BeforeDraw
	})
}

func (r *waitingRoom) status() room.Status {
	status, err := r.admin.Room(context.Background(), r.id)
	r.lab.must(err)
	return status
}

// awaitPresent also shows that each visitor has a place of its own.
func (r *waitingRoom) awaitPresent(places int) {
	testkit.Eventually(r.lab, fmt.Sprintf("%s has %d present places", r.name, places), func() bool { return r.status().Waiting == int64(places) })
	r.lab.expectNoOutage(r.server)
}
