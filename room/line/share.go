package line

import (
	"cmp"
	"strconv"

	"flashgate/room"
)

// maxBlamed bounds the addresses of which one sync tells. The others count under none.
const maxBlamed = 64

// bars reports whether an address must leave the free slots to others: the last quarter of the capacity is for those with
// few passes. passes.lua has the same rule.
func (l *Line) bars(address Address, settings *room.Settings) bool {
	if !l.isInLastQuarter(settings) {
		return false
	}
	held := l.mirror.heldBy[address]
	return held >= 2 && 32*held >= l.capacity(settings)
}

func (l *Line) isInLastQuarter(settings *room.Settings) bool {
	capacity := l.capacity(settings)
	return capacity >= 4 && l.view.inside >= capacity-capacity/4
}

// capacity is 0 for a sale's room that has none.
func (l *Line) capacity(settings *room.Settings) int64 {
	return cmp.Or(l.view.capacity, settings.Capacity)
}

// MayPass reports whether a newcomer might be let in at once although there is a line, which is so while all who wait are
// barred.
func (l *Line) MayPass(address Address) bool {
	settings := l.Settings()
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.view.slots > 0 && l.isInLastQuarter(settings) && !l.bars(address, settings)
}

// blame is an address rule's decision against an address, named as Redis counts it.
type blame struct {
	count   string
	address Address
}

// blames are the decisions that this gateway has made by itself since its last sync.
type blames map[blame]int64

func (b blames) add(count string, address Address) {
	if b[blame{count, address}] == 0 && len(b) >= maxBlamed {
		address = 0
	}
	b[blame{count, address}]++
}

func (b blames) drain() (out []byte) {
	for each, times := range b {
		out = each.address.appendTo(append(append(append(out, ';'), each.count...), ' '))
		out = strconv.AppendInt(append(out, ' '), times, 10)
	}
	clear(b)
	return out
}

// NoteRefusal counts a place that was refused from memory, because its address is known to be over rate_per_ip.
func (l *Line) NoteRefusal(address Address) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.blames.add("refused", address)
}
