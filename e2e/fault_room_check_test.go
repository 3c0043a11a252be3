package e2e

import "slices"

// The kinds of broken promise of a room.
const (
	overCapacity   = "more passes than the capacity"
	placeOvertaken = "a present place was overtaken"
	givenTwice     = "a number or a pass was given twice"
	placeLost      = "a place or a pass was lost"
	drawUndone     = "a draw was undone or held again"
	spentRevived   = "a spent ticket worked again"
)

// checkRoom holds a room against its promises, whatever Redis has lost. It returns the number of pairs of places whose order
// it could judge.
func (v *verdict) checkRoom(id string, records []placeRecord, history roomHistory) (pairs int) {
	var places []*placeRecord
	for i := range records {
		place := &records[i]
		if places = append(places, place); place.lost {
			v.add(placeLost, "%s in room %s", place, id)
		}
		if place.revived {
			v.add(spentRevived, "%s in room %s", place, id)
		}
	}
	v.checkCapacity(id, places)
	if i := slices.IndexFunc(history, func(state roomState) bool { return state.Inside > faultCapacity }); i >= 0 {
		v.add(overCapacity, "Redis had %d inside room %s", history[i].Inside, id)
	}
	v.checkDraw(id, history)
	// Numbers and passes of two epochs cannot be compared.
	if i := slices.IndexFunc(places, func(place *placeRecord) bool { return place.Epoch != places[0].Epoch }); i >= 0 {
		v.add(placeLost, "room %s began again with %s", id, places[i])
		return 0
	}
	v.checkGivenOnce(id, places)
	return v.checkOrder(id, places, history)
}

// checkDraw allows Redis to lack the seed for a moment, but not in the end.
func (v *verdict) checkDraw(id string, history roomHistory) {
	first := history.firstDraw()
	for i, state := range history {
		if first.Seed != "" && (state.Seed != "" || i == len(history)-1) && (state.Seed != first.Seed || state.Early != first.Early) {
			v.add(drawUndone, "room %s drew %d places with seed %q, and later had %d with %q", id, first.Early, first.Seed, state.Early, state.Seed)
			return
		}
	}
}

func (v *verdict) checkGivenOnce(id string, places []*placeRecord) {
	for i, a := range places {
		for _, b := range places[:i] {
			if a.Number != 0 && a.Number == b.Number || a.Pass != 0 && a.Pass == b.Pass {
				v.add(givenTwice, "%s and %s in room %s", a, b, id)
			}
		}
	}
}

func (v *verdict) checkCapacity(id string, places []*placeRecord) {
	for _, entering := range places {
		inside := 0
		for _, other := range places {
			if !other.usedFrom.IsZero() && !other.usedFrom.After(entering.usedFrom) && !other.usedUntil.Before(entering.usedFrom) {
				inside++
			}
		}
		if inside > faultCapacity {
			v.add(overCapacity, "%d were inside room %s when %s came in", inside, id, entering)
		}
	}
}

// checkOrder relies on Redis numbering the passes in the order in which it keeps their slots.
func (v *verdict) checkOrder(id string, places []*placeRecord, history roomHistory) (pairs int) {
	draw, positions := history.firstDraw(), make([]int64, len(places))
	for i, place := range places {
		positions[i] = draw.position(place.Number)
	}
	for i, later := range places {
		keptAfter := history.keptAfter(later.Pass)
		for j, earlier := range places {
			if later.Pass == 0 || positions[j] >= positions[i] || earlier.knownFrom.IsZero() || !earlier.knownFrom.Before(keptAfter) {
				continue
			}
			// A slot may have been kept for a place whose gateway had yet to hear of it.
			leftWaiting := earlier.Pass == 0 && earlier.askedAt.After(later.admittedAt.Add(presenceDelay))
			if pairs++; earlier.Pass > later.Pass || leftWaiting {
				v.add(placeOvertaken, "in room %s, %s at position %d by %s at %d", id, earlier, positions[j], later, positions[i])
			}
		}
	}
	return pairs
}
