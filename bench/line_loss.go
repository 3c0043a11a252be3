package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"flashgate/internal/testkit"
	"flashgate/internal/token"
	"flashgate/room"
)

// leastDefaultGrace gives the same polls and the same wait after a loss as the default does, and lets places be gone sooner.
const leastDefaultGrace = 40 * time.Second

// loseLine flushes Redis under a long line that is moving. The time ends when more are let in than had a slot before. A
// sample of buyers must then find their old places.
func loseLine(l *lab) {
	staying := lineLength / l.shrink
	n := l.openLine(l.startShop(), staying, longer)
	n.join(0, len(n.tickets))
	n.drawPaused()
	l.reload(n.server, func(with *settings) { with.Room.Grace = leastDefaultGrace })
	visitors := n.driveStaying(func(c *connection, visitor int) (time.Duration, error) {
		wait, err := n.waitAndBuy(c, visitor)
		if err != nil && (c.got(http.StatusServiceUnavailable, "") || c.got(http.StatusConflict, "token_expired") || c.got(http.StatusTooManyRequests, "in_line")) {
			return time.Second, nil
		}
		return wait, err
	})
	time.Sleep(leastDefaultGrace / 2)
	n.awaitPresent(staying)
	_, err := n.admin.ResumeRoom(context.Background(), n.id)
	l.must(err)
	testkit.Eventually(l, "the line moves", func() bool { return n.orders.Load() > int64(n.configured.Room.Capacity) })

	n.redis.Do(l, "flushall")
	testkit.Eventually(l, "the sale is recovered", func() bool {
		return n.market.database.Number(l, "SELECT COUNT(*) FROM flashgate_sales WHERE epoch > 1 AND stopped = ''") == 1
	})
	recovered := time.Now()
	// The slots that were kept before the loss can be collected at once. One more shows that the line moves.
	var restored room.Status
	testkit.Eventually(l, "the room is restored", func() bool { restored = n.status(); return restored.Admitted > 0 })
	for n.status().Admitted <= restored.Admitted+*restored.Capacity && time.Since(recovered) < testkit.Timeout {
		time.Sleep(50 * time.Millisecond)
	}
	took := time.Since(recovered).Seconds()
	visitors.stop()

	n.expectSamePlaces()
	l.judge("From the sale's recovery after `FLUSHALL` until a line of "+grouped(len(n.tickets))+" moves again", fmt.Sprintf("**%.1f s**", took),
		lineRestoredTarget.judge(took), "30 s of that is the wait for its places")
	l.judge("Growth of the gateway's peak memory with that line, its loss included", fmt.Sprintf("**%.0f MiB**", n.growthMiB()),
		lineMemoryTarget.judge(n.growthMiB()), "The whole node's peak was %s", mebibytes(l.peakMiB(n.server)))
}

// expectSamePlaces has a sample of those who have left join again without their tickets.
func (n *line) expectSamePlaces() {
	c, signer := n.lab.newConnection(n.server), token.NewSigner([]string{secret})
	numberOf := func(visitor int) int64 {
		var ticket room.Ticket
		signer.ReadTicket(token.TicketScope(n.id), []byte(n.tickets[visitor]), &ticket)
		return ticket.Number
	}
	for visitor := 1; visitor < len(n.tickets); visitor += 100 * n.spacing {
		before := numberOf(visitor)
		n.tickets[visitor] = ""
		_, err := n.askPlace(c, visitor)
		if n.lab.must(err); before == 0 || numberOf(visitor) != before {
			n.lab.Fatalf("a buyer had place %d before the loss, and now gets %d", before, numberOf(visitor))
		}
	}
}
