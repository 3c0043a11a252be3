package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"flashgate/cli/rehearse"
	"flashgate/internal/testkit"
)

// This runs alone, since a crowd that is starved of CPU cannot stay present. It has no leavers, for whom it would wait
// out the default grace.
func TestScriptsGetTheirShareOfADrawAndNoMore(t *testing.T) {
	s := newSite(t)
	first := startWithSale(s, 5)
	second := s.start()

	printed := first.operate(0, "", "rehearse", "--room", "--stock", "200", "--scripts", "20", "--buyers", "2000", "--leavers", "0", "--json",
		"--gateway", first.Address, "--gateway", second.Address)
	var report rehearse.Report
	if err := json.Unmarshal([]byte(printed), &report); err != nil || report.Room == nil {
		t.Fatalf("the report is %s: %v", printed, err)
	}
	people, scripts, droppers := report.Groups[0], report.Groups[1], report.Groups[3]
	t.Logf("in %s, scripts won %d units and people %d", report.Took, scripts.Units, people.Units)
	if people.Places != 2000 || scripts.Places != 200 || !report.Room.OwnAddresses || report.Room.InDraw != 2200+droppers.Places {
		t.Errorf("want everybody in the draw, each from an address of their own; got %+v", report.Room)
	}
	if report.Room.Grace != 90*time.Second {
		t.Errorf("the grace was %s, and not the default", report.Room.Grace)
	}
	// Scripts hold 200 of the 2,200 places that stay. A fair draw gives them 18 units on average, and fewer than 3 or
	// more than 39 about once in a million draws.
	if scripts.Units < 3 || scripts.Units > 39 || scripts.Units+people.Units != 200 || report.Stored != 200 {
		t.Errorf("%d orders are stored, of the groups %+v", report.Stored, report.Groups)
	}
	for _, check := range report.Checks {
		if check.Unobserved {
			t.Errorf("%+v", check)
		}
	}
	if len(report.Checks) != 12 {
		t.Errorf("want the six checks of a sale and the six of a room; got %+v", report.Checks)
	}
	if second.metric(`flashgate_requests_total{outcome="in_line",route="sale"}`) == 0 || s.shopRequests.Load() > 0 {
		t.Errorf("want a part of the crowd at the second gateway, and none at the shop, which had %d requests", s.shopRequests.Load())
	}
	wantNoRehearsal(t, s)
}

func TestScriptsWinARaceWithoutARoom(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	printed := startWithSale(s, 5).operate(0, "", "rehearse", "--stock", "50", "--scripts", "5", "--buyers", "200", "--json")
	var report rehearse.Report
	if err := json.Unmarshal([]byte(printed), &report); err != nil || report.Room != nil || len(report.Groups) != 2 {
		t.Fatalf("the report is %s: %v", printed, err)
	}
	// Their share would be 10 units. How many more they get depends on how promptly this machine runs them.
	people, scripts := report.Groups[0], report.Groups[1]
	if people.Places != 200 || scripts.Places != 50 || scripts.Units <= 10 || scripts.Units+people.Units != 50 || report.Stored != 50 {
		t.Errorf("%d orders are stored, of the groups %+v", report.Stored, report.Groups)
	}
	wantNoRehearsal(t, s)
}

func TestRehearseARoomWithNothingInstalled(t *testing.T) {
	t.Parallel()
	rehearsal := startRehearsal(t, "--room", "--buyers", "6", "--scripts", "0", "--stock", "50", "--grace", "3s")
	wantEnd(t, rehearsal, 0, "The rehearsal passed, but it could not observe")
	text := strings.Join(strings.Fields(rehearsal.Output()), " ")
	for _, want := range []string{
		"people 6 46.2% 6 85.7%", "leavers 1 7.7% 0 0.0%", "cookie droppers 5 38.5% 0 0.0%", "latecomers 1 7.7% 1 14.3%",
		"unknown Speed gains nothing (not observed: the draw", "ok The line never stalls", "ok No line, no room",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the report lacks %q", want)
		}
	}
}

func TestAnInterruptedRehearsalLeavesNoRoom(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	n := startWithSale(s, 1)
	rehearsal := startRehearsal(t, "-c", n.ConfigPath, "--room", "--buyers", "20", "--scripts", "1")
	testkit.Eventually(t, "the scripts ask for tokens", func() bool { return n.metric(`flashgate_requests_total{outcome="in_line",route="sale"}`) > 0 })
	rehearsal.Signal(os.Interrupt)
	wantEnd(t, rehearsal, 1, "interrupted; nothing of the rehearsal is left")
	wantNoRehearsal(t, s)
}

func TestRehearseRefusesFlagsThatDoNotFitARoom(t *testing.T) {
	t.Parallel()
	wantEnd(t, startRehearsal(t, "--scripts", "3", "--buyers", "20001"), 1, "--buyers is at most 20000")
	wantEnd(t, startRehearsal(t, "--room", "--buyers", "20001"), 1, "--buyers is at most 20000")
	wantEnd(t, startRehearsal(t, "--grace", "5s"), 1, "need --room")
	wantEnd(t, startRehearsal(t, "--room", "--grace", "0s"), 1, "--grace is from 1s to 10m")
}
