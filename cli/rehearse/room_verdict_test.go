package rehearse

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"flashgate/internal/reply"
	"flashgate/room"
)

// The sound room of these tests. Its places are listed in the order of joining: scripts, people, leavers, latecomers.
const (
	scriptPlaces, earlyPlaces, leaverPlaces, latePlaces = 100, 400, 20, 10
	roomStock, roomCapacity                             = 80, 20
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func at(seconds float64) time.Time { return noon.Add(time.Duration(seconds * float64(time.Second))) }

// playRoom is the record of a room that draws at noon, puts its early places in the order that draw gives them, and
// keeps every other promise.
func playRoom(draw func([]*place)) *roomTrial {
	t := &roomTrial{
		lineRecord: &lineRecord{Record: newRecord(roomSteps), grace: 3 * time.Second}, stock: roomStock, capacity: roomCapacity, gateways: 1,
		drawn: noon, released: at(3), ordered: true, calls: redisCalls{count: 700}, afterwards: room.Status{Admitted: roomStock}, walkIn: Issued,
	}
	t.Took, t.Outcomes[Join]["before_draw"], t.Outcomes[Poll]["waiting"] = 10*time.Second, 430, 9000
	join := func(kind Kind, count int, from float64) {
		for range count {
			p := t.newPlace(fmt.Sprint(kind, "-", len(t.places)), kind)
			p.asked = at(from + float64(len(t.places))/1000)
			p.taken, p.early = p.asked.Add(time.Microsecond), from < 0
		}
	}
	join(Script, scriptPlaces, -9)
	join(Person, earlyPlaces-scriptPlaces, -9)
	join(Leaver, leaverPlaces, -9)
	join(Latecomer, latePlaces, 0)

	line := slices.Clone(t.places[:earlyPlaces])
	draw(line)
	for i, p := range append(line, t.places[earlyPlaces+leaverPlaces:]...) {
		p.firstAhead, p.toldToWait = int64(i), at(9)
		if i >= roomCapacity {
			p.rank = int64(i - roomCapacity)
		}
		if i < roomStock {
			turn := float64(i / roomCapacity)
			p.admitted, p.buying, p.bought, p.won = at(2.5+turn), at(3.1+turn), at(3.2+turn), true
			p.toldToWait = at(0.1)
		} else {
			p.toldSoldOut = at(6.15)
		}
	}
	return t
}

func shuffled(seed uint64) func([]*place) {
	return func(line []*place) {
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(line), func(i, j int) { line[i], line[j] = line[j], line[i] })
	}
}

func findCheck(t *testing.T, trial *roomTrial, promise string) Check {
	t.Helper()
	checks := judgeRoom(trial)
	return checks[slices.IndexFunc(checks, func(c Check) bool { return c.Promise == promise })]
}

func wantBroken(t *testing.T, trial *roomTrial, promise, evidence string) {
	t.Helper()
	if check := findCheck(t, trial, promise); !strings.Contains(strings.Join(check.Evidence, "\n"), evidence) {
		t.Errorf("want %s broken by %q; got %+v", promise, evidence, check)
	}
}

func TestASoundRoomKeepsEveryPromise(t *testing.T) {
	for seed := range uint64(50) {
		for _, check := range judgeRoom(playRoom(shuffled(seed))) {
			if check.Breaches > 0 || check.Unobserved {
				t.Fatalf("seed %d: %+v", seed, check)
			}
		}
	}
}

func TestABiasedDrawIsCaught(t *testing.T) {
	wantBroken(t, playRoom(func([]*place) {}), "Speed gains nothing", "scripts got 80 of 80 units; a fair draw gives about 20, and at most 38")

	// The scripts get their share, and the people keep the order in which they joined.
	wantBroken(t, playRoom(func(line []*place) {
		joined := slices.Clone(line)
		for i := range scriptPlaces {
			copy(line[4*i:], append([]*place{joined[i]}, joined[scriptPlaces+3*i:][:3]...))
		}
	}), "Speed gains nothing", "the first half to join got 80 of 80 units")

	// The winners are drawn fairly, and the scripts are next.
	wantBroken(t, playRoom(func(line []*place) {
		shuffled(1)(line)
		slices.SortFunc(line[roomStock:], func(a, b *place) int { return a.taken.Compare(b.taken) })
	}), "Speed gains nothing", "scripts got 100 of 200 places in the front half")
}

// swapLuck lets the loser in where the winner was.
func swapLuck(winner, loser *place) {
	loser.admitted, loser.buying, loser.bought, loser.won = winner.admitted, winner.buying, winner.bought, true
	winner.admitted, winner.buying, winner.bought, winner.won = time.Time{}, time.Time{}, time.Time{}, false
}

func TestEachBreachFailsItsRoomPromise(t *testing.T) {
	for _, test := range []struct {
		promise, evidence string
		spoil             func(s *roomTrial, line []*place)
	}{
		{"Speed gains nothing", "only 430 buyers asked", func(_ *roomTrial, line []*place) { line[300].firstAhead = 500 }},
		{"Speed gains nothing", "latecomer-420 joined after the draw", func(_ *roomTrial, line []*place) { line[400].rank = 200 }},
		{"Speed gains nothing", "latecomer-429 joined after the draw and after latecomer-428", func(_ *roomTrial, line []*place) { line[408].rank = 999 }},
		{"Nobody is overtaken", "let in with 60 ahead", func(_ *roomTrial, line []*place) { swapLuck(line[79], line[80]) }},
		{"Nobody is overtaken", "got one of the first 20 passes", func(_ *roomTrial, line []*place) { line[0].firstAhead = 40 }},
		{"Nobody is overtaken", "let in again", func(_ *roomTrial, line []*place) { line[0].admittedAgain = true }},
		{"Nobody is overtaken", "always asked within grace", func(_ *roomTrial, line []*place) { line[90].missed = true }},
		{"Never too many", "told sold_out when at most 60 of 80", func(_ *roomTrial, line []*place) { line[90].toldSoldOut = at(6) }},
		{"The line never stalls", "6s after a slot was free", func(s *roomTrial, line []*place) { s.grace, line[0].toldToWait = 90*time.Second, at(6) }},
		{"Nobody is overtaken", "grew", func(_ *roomTrial, line []*place) { line[90].aheadGrew = true }},
		{"Nobody is overtaken", "gave out 81 passes", func(s *roomTrial, _ []*place) { s.afterwards.Admitted++ }},
		{"Never too many", "21 passes were held at once", func(_ *roomTrial, line []*place) { line[20].admitted = at(2.9) }},
		{"Never too many", "80 places were let in for 79 units", func(s *roomTrial, _ []*place) { s.stock-- }},
		{"Never too many", "held a pass and was told sold_out", func(_ *roomTrial, line []*place) { line[79].refusal = "sold_out" }},
		{"The line never stalls", "2.4s after a slot was free", func(_ *roomTrial, line []*place) { line[0].toldToWait = at(2.4) }},
		{"The line never stalls", "2.8s after a slot was free", func(_ *roomTrial, line []*place) { line[79].toldToWait = at(8) }},
		{"The line never stalls", "20 of 21 slots were used", func(s *roomTrial, _ []*place) { s.capacity++ }},
		{"Waiting is free", "made 9700 Redis calls", func(s *roomTrial, _ []*place) { s.calls.count += 9000 }},
		{"No line, no room", "got in_line", func(s *roomTrial, _ []*place) { s.walkIn = "in_line" }},
		{"No line, no room", "counted 3 waiting", func(s *roomTrial, _ []*place) { s.afterwards.Waiting = 3 }},
	} {
		spoilt := playRoom(shuffled(1))
		test.spoil(spoilt, spoilt.line())
		wantBroken(t, spoilt, test.promise, test.evidence)
	}
}

func TestAPlaceThatMayHaveBeenAwayIsNoEvidence(t *testing.T) {
	trial := playRoom(shuffled(1))
	line := trial.line()
	swapLuck(line[79], line[80])
	line[79].lapsed, line[79].toldToWait = true, at(9)
	line[90].lapsed, line[90].missed, line[90].rank = true, true, room.Unknown
	for _, check := range judgeRoom(trial) {
		if check.Breaches > 0 {
			t.Errorf("%+v", check)
		}
	}
}

func TestWhatCannotBeObservedIsSaid(t *testing.T) {
	for _, test := range []struct {
		promise, why string
		blind        func(*roomTrial)
	}{
		{"Speed gains nothing", "the order of the line", func(s *roomTrial) { s.ordered = false }},
		{"Speed gains nothing", "so small a crowd", func(s *roomTrial) { s.places = s.places[95:105] }},
		{"Speed gains nothing", "did not let 390 of its places ask", func(s *roomTrial) {
			for _, p := range s.places[10:earlyPlaces] {
				p.lapsed = true
			}
		}},
		{"Nobody is overtaken", "the order of the line", func(s *roomTrial) { s.ordered = false }},
		{"Nobody is overtaken", "give less --stock", func(s *roomTrial) { s.places = s.line()[:roomStock] }},
		{"The line never stalls", "the order of the line", func(s *roomTrial) { s.ordered = false }},
		{"Waiting is free", "give --admin that of a gateway", func(s *roomTrial) { s.calls = s.calls.since(s.calls) }},
		{"Waiting is free", "too few to stand out", func(s *roomTrial) { s.gateways = 10 }},
	} {
		trial := playRoom(shuffled(1))
		test.blind(trial)
		if check := findCheck(t, trial, test.promise); !check.Unobserved || !strings.Contains(strings.Join(check.Notes, "\n"), test.why) {
			t.Errorf("want %s unobserved for %q; got %+v", test.promise, test.why, check)
		}
	}
}

func TestARecordNotesRankLapseAndGrowth(t *testing.T) {
	line := &lineRecord{Record: newRecord(roomSteps), grace: 3 * time.Second, still: at(2)}
	p := line.newPlace("buyer", Person)
	for _, poll := range []struct {
		sent  float64
		ahead int64
		want  string
	}{
		{0, room.Unknown, "-1 -1 false false"},
		{1, 9, "9 -1 false false"},
		{3, 7, "9 7 false false"},
		{5.95, 7, "9 7 true false"},
		{6.5, 8, "9 8 true true"},
	} {
		line.hear(p, &answer{sent: at(poll.sent), received: at(poll.sent + 0.1), place: &placeDocument{State: room.Waiting, Ahead: poll.ahead}})
		if got := fmt.Sprint(p.firstAhead, p.rank, p.lapsed, p.aheadGrew); got != poll.want {
			t.Errorf("after the poll at %v: got %s; want %s", poll.sent, got, poll.want)
		}
	}
}

func TestARecordTellsMissedTurnsFromALostPlace(t *testing.T) {
	for body, want := range map[string]bool{`{"missed": true}`: true, `{}`: false} {
		line := &lineRecord{Record: newRecord(roomSteps)}
		p := line.newPlace("buyer", Person)
		if line.hear(p, &answer{problem: reply.New(reply.NoPlace, ""), body: []byte(body)}); p.missed != want {
			t.Errorf("after no_place with %s, missed is %v", body, p.missed)
		}
	}
}
