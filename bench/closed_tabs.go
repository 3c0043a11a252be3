package main

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"flashgate/room"
)

const (
	tabsCapacity = 200
	visitLength  = 10 * time.Second
	// lastMoment is the count of places ahead at which a tab is closed. The line gets through them in about a second.
	lastMoment = int64(tabsCapacity * time.Second / visitLength)
)

// closeTabs lets two lines move side by side, since neither keeps a core busy. In one, every third visitor closes the tab
// about a second before the turn.
func closeTabs(l *lab) {
	const period = 4 * visitLength
	shop := l.startShop()
	var admitted [2]atomic.Int64
	var crowds []*driver
	for side, closes := range []func(int) bool{func(int) bool { return false }, func(visitor int) bool { return visitor%3 == 0 }} {
		r := l.openShopRoom(shop, roomTerms{Capacity: tabsCapacity}, 15*tabsCapacity)
		crowds = append(crowds, l.startDriver(r.server, 0, len(r.tickets), r.waitAndVisit(closes, &admitted[side])))
	}
	time.Sleep(visitLength + 2*time.Second)
	admitted[0].Store(0)
	admitted[1].Store(0)
	time.Sleep(period)
	stay, closed := admitted[0].Load(), admitted[1].Load()
	for _, crowd := range crowds {
		crowd.stop()
	}
	share := float64(closed) / float64(stay)
	l.judge("Admissions to a shop when a third of those who wait close their tabs, against when none do", fmt.Sprintf("**%.2fx**", share),
		closedTabsTarget.judge(share), "%d against %d in %.0f s", closed, stay, period.Seconds())
}

// waitAndVisit is a visitor who polls as told, and leaves after the visit. A tab is closed just before its turn, when that
// costs the most. The first visits differ in length, so that slots come free evenly.
func (r *waitingRoom) waitAndVisit(closesTab func(visitor int) bool, admitted *atomic.Int64) step {
	inside := make([]bool, len(r.tickets))
	return func(c *connection, visitor int) (time.Duration, error) {
		if inside[visitor] {
			if err := c.send(visitor, http.MethodDelete, r.placePath(), r.cookie(visitor)); err != nil || c.got(http.StatusNoContent, "") {
				return finished, err
			}
			return finished, c.unexpected()
		}
		isNew := r.tickets[visitor] == ""
		switch got, err := r.askPlace(c, visitor); {
		case err != nil:
			return finished, err
		case got.State == room.Admitted && isNew:
			inside[visitor] = true
			_, err = r.askPlace(c, visitor) // a pass is kept only if its ticket comes back
			return visitLength * time.Duration(1+visitor%tabsCapacity) / tabsCapacity, err
		case got.State == room.Admitted:
			inside[visitor] = true
			admitted.Add(1)
			return visitLength, nil
		case closesTab(visitor) && !isNew && got.Ahead != nil && *got.Ahead < lastMoment:
			return finished, nil
		default:
			return got.nextPoll(), nil
		}
	}
}
