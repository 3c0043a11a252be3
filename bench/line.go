package main

import (
	"context"
	"fmt"
	"time"

	"flashgate/room"
)

const (
	// longer is how many places the long line has for each of the short one.
	longer = 10
	// shortGrace lets places be gone within the row's time. While a line fills, its grace is an hour.
	shortGrace = 20 * time.Second
	// lineCapacity leaves the load's core some slack. With five times as much its polls fall behind, and the row measures the load.
	lineCapacity = 100
	// movingTime is how long admissions are counted.
	movingTime = 20 * time.Second
)

// line is a sale's room that is filled before its draw, with what that has cost.
type line struct {
	*waitingRoom
	emptyMiB   float64
	emptyBytes int64
	// spacing is the distance between two visitors who stay, by the order in which they came.
	spacing int
}

// longLine uses a sale's room, where a place costs the most: Redis remembers its buyer as well as its address. Two rooms
// fill by turns, and are paused and drawn. In each, 100,000 visitors then poll as told: in the long line every tenth. Once
// all others are gone, those who are let in buy. Redis's slow log goes by the clock, so while a line moves, a command's
// time can include a wait for the load's core.
func longLine(l *lab) {
	shop, staying := l.startShop(), lineLength/l.shrink
	long, short := l.openLine(shop, staying, longer), l.openLine(shop, staying, 1)
	lines := map[*server]*line{long.server: long, short.server: short}
	against := fmt.Sprintf("in a line of %s, against one of %s", grouped(len(long.tickets)), grouped(staying))

	const parts = 10
	sides := l.alternate(parts, func(s *server, part int) sample { return lines[s].fill(part, parts) }, long.server, short.server)
	l.compareCost("CPU for a place and its first poll "+against, sameCostTarget, sides[0], sides[1])
	longBytes, shortBytes := long.bytesForEach(), short.bytesForEach()
	longDraw, shortDraw := long.drawPaused(), short.drawPaused()

	sides = l.alternate(l.rounds, func(s *server, _ int) sample {
		return lines[s].driveStaying(lines[s].expectPlace(room.Waiting)).wait()
	}, long.server, short.server)
	l.compareCost("CPU for a poll after the draw "+against, sameCostTarget, sides[0], sides[1])

	// The long line's leavers use up their grace while the short line moves.
	for _, each := range lines {
		l.reload(each.server, func(with *settings) { with.Room.Grace = shortGrace })
	}
	shortMove, longMove := short.move(), long.move()

	l.judge("Redis's slowest command around the draw of "+grouped(len(long.tickets)), "**"+milliseconds(longDraw)+"**",
		drawTarget.judge(longDraw.Seconds()*1000), "%s with %s. While the lines move, %s and %s",
		milliseconds(shortDraw), grouped(staying), milliseconds(longMove.slowestCommand), milliseconds(shortMove.slowestCommand))
	l.judge("Redis's memory for each of its places", fmt.Sprintf("**%.0f bytes**", longBytes),
		placeBytesTarget.judge(longBytes), "%.0f bytes with %s", shortBytes, grouped(staying))
	speed := longMove.perSecond / shortMove.perSecond
	l.judge(fmt.Sprintf("Admissions when %s of it have left, against a line of %s with none gone", grouped(len(long.tickets)-staying), grouped(staying)),
		fmt.Sprintf("**%.2fx**", speed), sameSpeedTarget.judge(speed), "%s a second against %s, with %s and %s requests a second",
		rounded(longMove.perSecond), rounded(shortMove.perSecond), rounded(longMove.requestsPerSecond), rounded(shortMove.requestsPerSecond))
}

// openLine has a unit for everybody, so that only the capacity holds the line back.
func (l *lab) openLine(shop string, staying, spacing int) *line {
	places := staying * spacing
	terms := roomTerms{Capacity: max(1, lineCapacity/l.shrink), Grace: time.Hour, DrawAt: distantDraw()}
	r := l.openSaleRoom(settings{Shop: shop, Stock: places}, terms, places)
	r.name += ", " + grouped(places) + " places"
	return &line{waitingRoom: r, emptyMiB: l.peakMiB(r.server), emptyBytes: l.redisBytes(r.server), spacing: spacing}
}

// fill adds one of the line's equal parts. The sample counts places as its replies.
func (n *line) fill(part, parts int) sample {
	first, end := len(n.tickets)*part/parts, len(n.tickets)*(part+1)/parts
	got, polling := n.join(first, end-first)
	got.cpu, got.took = got.cpu+polling.cpu, got.took+polling.took
	return got
}

func (n *line) bytesForEach() float64 {
	n.awaitPresent(len(n.tickets))
	return float64(n.lab.redisBytes(n.server)-n.emptyBytes) / float64(len(n.tickets))
}

func (n *line) growthMiB() float64 { return n.lab.peakMiB(n.server) - n.emptyMiB }

// drawPaused returns Redis's slowest command around the draw. Without the pause, the room would keep its slots for
// visitors who are about to leave, and for as long as the grace that is in force.
func (n *line) drawPaused() time.Duration {
	_, err := n.admin.PauseRoom(context.Background(), n.id)
	n.lab.must(err)
	n.lab.resetSlowLog(n.server)
	n.draw()
	time.Sleep(time.Second) // for what the gateway sends once it knows the positions
	return n.lab.slowestCommand(n.server)
}

func (n *line) driveStaying(next step) *driver {
	return n.lab.startDriver(n.server, 0, len(n.tickets)/n.spacing, func(c *connection, number int) (time.Duration, error) {
		return next(c, number*n.spacing)
	})
}

// movement is how a line moved.
type movement struct {
	perSecond, requestsPerSecond float64
	slowestCommand               time.Duration
}

// move has those who stay poll as they are told, and resumes the room when all others are gone.
func (n *line) move() (got movement) {
	l, staying := n.lab, len(n.tickets)/n.spacing
	visitors := n.driveStaying(n.waitAndBuy)
	// By then each has polled again, and jitter has spread them.
	time.Sleep(shortGrace / 2)
	n.awaitPresent(staying)

	l.resetSlowLog(n.server)
	_, err := n.admin.ResumeRoom(context.Background(), n.id)
	l.must(err)
	time.Sleep(movingTime)
	got.perSecond = float64(n.orders.Load()) / movingTime.Seconds()
	got.requestsPerSecond = visitors.stop().perSecond()
	got.slowestCommand = l.slowestCommand(n.server)

	orders := int(n.orders.Load())
	if orders == 0 || orders == staying {
		l.Fatalf("%s let in %d of %d visitors, which says nothing of its speed", n.name, orders, staying)
	}
	n.market.awaitStored(n.id, orders)
	n.market.expectRows(n.id, orders)
	l.expectNoOutage(n.server)
	return got
}
