package e2e

import (
	"net/http"
	"path"
	"time"

	"github.com/tidwall/gjson"

	"flashgate/room"
)

// lineVisitor asks as often as poll_seconds says, and keeps to one gateway until that fails.
type lineVisitor struct {
	*roomCrowd
	at            int
	name, address string
	place         *placeRecord
	poll          time.Duration
}

// pause reports whether the crowd is still there.
func (v *lineVisitor) pause(duration time.Duration) bool {
	select {
	case <-v.givingUp.Done():
	case <-time.After(duration):
	}
	return v.givingUp.Err() == nil
}

func (v *lineVisitor) headers() []string {
	headers := []string{buyerHeader, v.name, visitorHeader, v.name, "X-Forwarded-For", v.address}
	if v.place != nil {
		headers = append(headers, room.TicketHeader, v.place.text)
	}
	return headers
}

// ask repeats a request until the answer is definite. It has no status if the crowd leaves before that.
func (v *lineVisitor) ask(method, target, body string) heard {
	for gateways := *v.gateways.Load(); v.givingUp.Err() == nil; v.pause(100 * time.Millisecond) {
		got := heard{sent: time.Now()}
		got.answer, got.received = gateways[v.at%len(gateways)].request(method, target, body, v.headers()...), time.Now()
		if got.Err == nil && got.Status != http.StatusServiceUnavailable {
			return got
		}
		switch v.unknown.Add(1); {
		case got.Err != nil && v.gatewaysDie:
			v.changeGateway()
		case got.Header.Get("Retry-After") == "":
			v.mislead("%s %s got %s, without Retry-After", method, target, got)
		}
	}
	return heard{}
}

// changeGateway allows for a gateway that died before it had told Redis of the place.
func (v *lineVisitor) changeGateway() {
	v.recording.Lock()
	defer v.recording.Unlock()
	if v.at++; v.place != nil && v.place.knownFrom.After(time.Now().Add(-presenceDelay)) {
		v.place.askedAt = time.Time{}
	}
}

// expect reports whether an answer has the status. Only the given refusal is a fair alternative.
func (v *lineVisitor) expect(got heard, status int, refusal string) bool {
	if got.Status != status && got.Status != 0 && (refusal == "" || got.code() != refusal) {
		v.mislead("%s in room %s expected %d, and got %s", v.name, v.id, status, got)
	}
	return got.Status == status
}

func (v *lineVisitor) join() bool {
	got := v.ask(http.MethodPost, placePathOf(v.id), "")
	// There is no ticket if Redis is late before there is a line.
	if !v.expect(got, http.StatusOK, "") || got.get("ticket") == "" {
		v.pause(100 * time.Millisecond)
		return false
	}
	v.recording.Lock()
	defer v.recording.Unlock()
	v.place = &placeRecord{visitor: v.name, address: v.address, Ticket: readFaultTicket(v.id, got.get("ticket"))}
	v.places = append(v.places, v.place)
	v.notePlace(got)
	return true
}

// wait reports whether the place was let in.
func (v *lineVisitor) wait() bool {
	for v.place.admittedAt.IsZero() {
		v.pause(v.poll)
		got := v.ask(http.MethodGet, placePathOf(v.id), "")
		if !v.expect(got, http.StatusOK, "no_place") {
			v.noteEnd(got)
			return false
		}
		v.recording.Lock()
		v.notePoll(got)
		v.place.askedAt = got.sent
		v.notePlace(got)
		v.recording.Unlock()
	}
	return true
}

// notePoll goes by when the poll was answered, since a busy machine can delay it at either end.
func (v *lineVisitor) notePoll(got heard) {
	presentFor := min(v.poll+latePoll, faultGrace)
	if v.id == faultSale && v.place.lapses == 0 {
		presentFor = faultGrace
	}
	if heardBy := got.received.Add(presenceDelay); heardBy.After(v.place.askedAt.Add(presentFor)) {
		if !v.place.knownFrom.IsZero() {
			v.place.lapses++
		}
		v.place.knownFrom = heardBy
	}
}

// noteEnd records that a place was gone before its turn.
func (v *lineVisitor) noteEnd(got heard) {
	v.recording.Lock()
	defer v.recording.Unlock()
	if got.Status != 0 {
		v.notePoll(got)
		v.place.missed = got.get("missed") == "true" && v.place.lapses >= mostMisses
		v.place.lost = !v.place.missed
	}
}

func (v *lineVisitor) notePlace(got heard) {
	text := got.get("ticket")
	read := readFaultTicket(v.id, text)
	if read.Epoch == 0 || read.Epoch != v.place.Epoch || read.Number != v.place.Number {
		v.mislead("%s was given number %d of epoch %d", v.place, read.Number, read.Epoch)
	}
	if read.Ahead > v.place.Ahead && v.place.Ahead != room.Unknown {
		v.mislead("%s was told that %d are ahead, and then %d", v.place, v.place.Ahead, read.Ahead)
	}
	v.place.Ticket, v.place.text = read, text
	v.poll = time.Duration(gjson.Get(got.Body, "poll_seconds").Float() * float64(time.Second))
	// A room that stands open, because Redis is late before a line was seen, also says admitted, but gives no pass.
	if got.get("state") == string(room.Admitted) && read.Pass != 0 {
		v.place.admittedAt, v.byVisitor[v.name] = got.received, v.place
	}
}

// stay uses the pass until the visitor has a turn, and then ends it.
func (v *lineVisitor) stay() {
	use, finish := v.browse, v.giveUpPass
	if v.id == faultSale {
		use, finish = v.showPass, v.order
	}
	v.holding.Add(1)
	hasTurn := false
	for !hasTurn && use() {
		hasTurn = v.takeTurn()
		if !hasTurn && !v.pause(150*time.Millisecond) {
			break
		}
	}
	if v.holding.Add(-1); hasTurn && finish() {
		v.recording.Lock()
		v.place.spent = true
		v.recording.Unlock()
		v.served.Add(1)
	} else if hasTurn {
		v.turns.Add(1)
	}
}

// browse accepts no refusal, since a pass outlasts every fault.
func (v *lineVisitor) browse() bool {
	if !v.expect(v.ask(http.MethodGet, "/products/1", ""), http.StatusOK, "") {
		v.noteLoss()
		return false
	}
	return true
}

func (v *lineVisitor) giveUpPass() bool {
	return v.expect(v.ask(http.MethodDelete, placePathOf(v.id), ""), http.StatusNoContent, "")
}

func (v *lineVisitor) showPass() bool {
	got := v.ask(http.MethodGet, placePathOf(v.id), "")
	if !v.expect(got, http.StatusOK, "no_place") {
		v.noteLoss()
		return false
	}
	if got.get("state") != string(room.Admitted) {
		v.mislead("%s had a pass, and got %s", v.place, got)
	}
	v.noteUse(v.name)
	return true
}

func (v *lineVisitor) noteLoss() {
	v.recording.Lock()
	defer v.recording.Unlock()
	v.place.lost = v.givingUp.Err() == nil
}

// order takes a second token if the first is too old, as it is after a recovery.
func (v *lineVisitor) order() bool {
	for range 20 {
		issued := v.ask(http.MethodPost, "/_flash/sales/"+faultSale+"/tokens", `{"join": false}`)
		if !v.expect(issued, http.StatusCreated, "no_place") {
			break
		}
		held := &ticket{buyer: v.name, token: issued.get("token"), order: path.Base(issued.get("order_url"))}
		v.mu.Lock()
		v.tickets = append(v.tickets, held)
		v.mu.Unlock()
		if got := v.purchase(held, 1); got.won() {
			return true
		} else if got.code() != "token_expired" || !v.pause(100*time.Millisecond) {
			break
		}
	}
	v.noteLoss()
	return false
}
