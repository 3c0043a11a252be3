package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"flashgate/cli/rehearse"
)

// progressBar draws on a terminal, and on nothing else.
type progressBar struct {
	out   io.Writer
	total int

	mu      sync.Mutex
	percent int
}

const barWidth = 30

func newProgressBar(out io.Writer, total int) *progressBar {
	if file, ok := out.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		out = io.Discard
	}
	return &progressBar{out: out, total: total, percent: -1}
}

func (b *progressBar) show(done int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if percent := 100 * done / b.total; percent > b.percent {
		b.percent = percent
		fmt.Fprintf(b.out, "\r[%-*s] %d of %d visitors", barWidth, strings.Repeat("#", barWidth*percent/100), done, b.total)
		if done == b.total {
			fmt.Fprint(b.out, "; checking")
		}
	}
}

// say shows a phase in the bar's place.
func (b *progressBar) say(phase string) { fmt.Fprintf(b.out, "\r%-79s\r", phase+"…") }

func (b *progressBar) clear() { fmt.Fprintf(b.out, "\r%79s\r", "") }

var stepTitles = map[rehearse.Step]string{
	rehearse.Token: "token requests", rehearse.Purchase: "purchase requests", rehearse.Recheck: "winners asking again",
	rehearse.Join: "requests for a place", rehearse.Poll: "polls", rehearse.Leave: "places given up",
}

func describeCrowd(out io.Writer, report *rehearse.Report, where string) {
	kinds := report.Visitors
	fmt.Fprintf(out, "%d visitors raced for %d units in %s, %s.\n", report.Buyers, report.Stock, report.Took.Round(time.Millisecond), where)
	fmt.Fprintf(out, "%d clicked twice; of the bots, %d forged a token, %d replayed one and %d tried to pass the allowance.\n\n",
		kinds[rehearse.DoubleClick], kinds[rehearse.Forger], kinds[rehearse.Replayer], kinds[rehearse.Greedy])
}

func describeRoomCrowd(out io.Writer, report *rehearse.Report, where string) {
	room := report.Room
	fmt.Fprintf(out, "%d people and %d scripts with %d accounts each lined up for %d units, %s.\n",
		report.Buyers, report.Scripts, rehearse.AccountsPerScript, report.Stock, where)
	fmt.Fprintf(out, "The draw had %d places, the room a capacity of %d and a grace of %s. It all took %s.\n",
		room.InDraw, room.Capacity, room.Grace, report.Took.Round(time.Millisecond))
	if !room.OwnAddresses {
		fmt.Fprintln(out, "The crowd had one address, so the room's rate_per_ip and draw_per_ip were off.")
	}
	describeShares(out, " PLACES", report.Groups)
}

func describeRace(out io.Writer, report *rehearse.Report, where string) {
	fmt.Fprintf(out, "%d people and %d scripts with %d accounts each raced for %d units, %s.\n",
		report.Buyers, report.Scripts, rehearse.AccountsPerScript, report.Stock, where)
	fmt.Fprintf(out, "The sale had no room. The scripts asked at its start, and the people within a second. It all took %s.\n", report.Took.Round(time.Millisecond))
	describeShares(out, " BUYERS", report.Groups)
}

func describeTiers(out io.Writer, report *rehearse.Report, where string) {
	fmt.Fprintf(out, "%d people and a scalper with %d new accounts joined a draw for %d units, %s.\n", report.Buyers, report.Scalper, report.Stock, where)
	fmt.Fprintf(out, "The scalper joined first. It all took %s.\n\n", report.Took.Round(time.Millisecond))
	var shares table
	shares.add("TIER", "CHANCES", " PLACES", " SHARE", "  UNITS", " SHARE", "EXPECTED")
	for _, share := range report.Tiers {
		shares.add(share.Name, share.Chances.String(), countCell(share.Places), percentCell(share.PlaceShare),
			countCell(share.Units), percentCell(share.UnitShare), fmt.Sprintf("%8.1f", share.Expected))
	}
	shares.write(out)
	fmt.Fprintln(out)
}

func describeShares(out io.Writer, entrants string, groups []rehearse.Share) {
	var shares table
	shares.add("GROUP", entrants, " SHARE", "  UNITS", " SHARE")
	for _, share := range groups {
		shares.add(share.Group(), countCell(share.Places), percentCell(share.PlaceShare), countCell(share.Units), percentCell(share.UnitShare))
	}
	fmt.Fprintln(out)
	shares.write(out)
	fmt.Fprintln(out)
}

func describeRehearsal(out io.Writer, report *rehearse.Report, where string) {
	switch {
	case report.Tiers != nil:
		describeTiers(out, report, where)
	case report.Room != nil:
		describeRoomCrowd(out, report, where)
	case report.Scripts > 0:
		describeRace(out, report, where)
	default:
		describeCrowd(out, report, where)
	}
	var funnel, latency table
	latency.add("LATENCY", "P50", "P90", "P99", "MAX")
	for _, step := range report.Steps() {
		if addStep(&funnel, stepTitles[step], report.Outcomes[step]) {
			l := report.Latency[step]
			latency.add(stepTitles[step], millis(l.P50), millis(l.P90), millis(l.P99), millis(l.Max))
		}
	}
	funnel.add("orders in the database", countCell(report.Stored))
	funnel.write(out)
	fmt.Fprintln(out)
	latency.write(out)
	fmt.Fprintln(out)
	describeVerdict(out, report)
}

// addStep lists the commonest outcome first, and reports whether there was any.
func addStep(funnel *table, title string, outcomes map[string]int) bool {
	total := 0
	for _, count := range outcomes {
		total += count
	}
	funnel.add(title, countCell(total))
	for _, outcome := range slices.SortedFunc(maps.Keys(outcomes), func(a, b string) int {
		return cmp.Or(cmp.Compare(outcomes[b], outcomes[a]), cmp.Compare(a, b))
	}) {
		funnel.add("  "+outcome, countCell(outcomes[outcome]))
	}
	return total > 0
}

func describeVerdict(out io.Writer, report *rehearse.Report) {
	unobserved := 0
	for _, check := range report.Checks {
		switch {
		case check.Breaches > 0:
			fmt.Fprintf(out, "BROKEN  %s\n", check.Promise)
		case check.Unobserved:
			unobserved++
			fmt.Fprintf(out, "unknown %s\n", check.Promise)
		default:
			fmt.Fprintf(out, "ok      %s\n", check.Promise)
		}
		for _, evidence := range check.Evidence {
			fmt.Fprintf(out, "          %s\n", printable(evidence))
		}
		if more := check.Breaches - len(check.Evidence); more > 0 {
			fmt.Fprintf(out, "          and %d more\n", more)
		}
		for _, note := range check.Notes {
			fmt.Fprintf(out, "          (%s)\n", printable(note))
		}
	}
	switch {
	case !report.OK:
		fmt.Fprintln(out, "\nThe rehearsal failed: a promise was broken.")
	case unobserved > 0:
		fmt.Fprintf(out, "\nThe rehearsal passed, but it could not observe %d of the promises.\n", unobserved)
	default:
		fmt.Fprintln(out, "\nThe rehearsal passed.")
	}
}

func percentCell(share float64) string { return fmt.Sprintf("%5.1f%%", 100*share) }

func countCell(count int) string { return fmt.Sprintf("%7d", count) }

func millis(took time.Duration) string {
	return fmt.Sprintf("%.1f ms", float64(took)/float64(time.Millisecond))
}
