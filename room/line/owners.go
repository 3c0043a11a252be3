package line

import (
	"context"
	"time"

	"flashgate/room"
)

const (
	handBackPage = 256
	// handBackFor is how long one sync spends on handing places back.
	handBackFor = 100 * time.Millisecond
)

// learn notes whose a place is, the first time that this gateway gives it out or sees it. Redis may need that back.
func (l *Line) learn(index int64, t *room.Ticket, address Address) {
	if !l.places.learn(index, t, address) {
		return
	}
	if l.noteUnsaved(index); l.owes(index) {
		l.places.owed = append(l.places.owed, uint32(index))
	}
}

func (l *Line) noteUnsaved(index int64) {
	if l.folder.lasts() {
		l.places.unsaved = append(l.places.unsaved, uint32(index))
	}
}

// owes reports whether Redis lacks the place's owner.
func (l *Line) owes(index int64) bool {
	return l.losses.took(l.view.base+index) && !l.places.returned.has(index)
}

// appendOwner spells a place that has a want as hand_back.lua reads it.
func (p *places) appendOwner(out []byte, base, index int64, address Address) []byte {
	c, at := p.chunks[index/chunkSize], index%chunkSize
	var holder room.Holder
	if c.holders != nil {
		holder = c.holders[at]
	}
	chosen := p.choiceOf(&c.places[at])
	out = append(address.appendTo(appendNumbers(out, base+index)), ' ')
	out = appendNumbers(append(appendHolder(out, holder), ' '), chosen.revision, chosen.queue.want.Quantity)
	return appendChances(append(out, chosen.queue.want.Variant.Bytes()...), c.chances[at])
}

// readOwner takes in what appendOwner wrote.
func (p *places) readOwner(base int64, record words) {
	index, address := record.number()-base, parseAddress(record.next())
	if t := (room.Ticket{Holder: record.holder(), Revision: record.number(), Want: record.want(), Chances: record.chances()}); index >= 1 && index <= room.MaxPlaces {
		p.learn(index, &t, address)
		p.setWant(p.at(index), t.Revision, &t.Want)
	}
}

// findOwed lists the places of which this gateway may know more than Redis, after a loss or a start.
func (l *Line) findOwed(ctx context.Context) error {
	l.mu.Lock()
	places, era, due := l.places, l.view.era, l.places.owedIn != l.view.era && len(l.losses) > 0
	l.mu.Unlock()
	if !due {
		return nil
	}
	returned, err := l.readBitmap(ctx, l.keys.Returned)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	places.returned, places.owed, places.owedIn = returned, nil, era
	for number := 0; number < len(places.chunks) && l.places == places; number++ {
		for index := int64(number) * chunkSize; places.chunks[number] != nil && index < int64(number+1)*chunkSize; index++ {
			if places.knows(index) && l.owes(index) || places.choiceOf(places.find(index)).revision > 0 {
				places.owed = append(places.owed, uint32(index))
			}
		}
		l.mu.Unlock() // those who wait for the lock get it in between
		l.mu.Lock()
	}
	return nil
}

// handBack gives Redis the buyers and addresses of the places that it has lost. It asks for another sync if some remain.
func (l *Line) handBack(ctx context.Context) error {
	if err := l.findOwed(ctx); err != nil {
		return err
	}
	for began := time.Now(); time.Since(began) < handBackFor; {
		args := addressRules(l.Settings())
		l.mu.Lock()
		places, page := l.places, l.places.owed[:min(len(l.places.owed), handBackPage)]
		buffer := make([]byte, 0, 48*len(page))
		for _, index := range page {
			from, address := len(buffer), Address(0)
			if l.owes(int64(index)) {
				address = places.addressOf(int64(index))
			}
			buffer = places.appendOwner(buffer, l.view.base, int64(index), address)
			args = append(args, buffer[from:])
		}
		seen := l.cursor()
		l.mu.Unlock()
		if len(page) == 0 {
			return nil
		}
		answer, err := l.callAt(seen, "room_restore", l.scripts.handBack, args...)
		if err != nil || !answer.agreed() {
			return err
		}
		l.mu.Lock()
		if places.owed = places.owed[len(page):]; len(places.owed) == 0 {
			places.owed = nil
		}
		l.mu.Unlock()
	}
	l.hurry()
	return nil
}
