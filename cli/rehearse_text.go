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

func (b *progressBar) clear() { fmt.Fprintf(b.out, "\r%79s\r", "") }

var stepTitles = map[rehearse.Step]string{
	rehearse.Token: "token requests", rehearse.Purchase: "purchase requests", rehearse.Recheck: "winners asking again",
}

func describeRehearsal(out io.Writer, report *rehearse.Report, where string) {
	kinds := report.Visitors
	fmt.Fprintf(out, "%d visitors raced for %d units in %s, %s.\n", report.Buyers, report.Stock, report.Took.Round(time.Millisecond), where)
	fmt.Fprintf(out, "%d clicked twice; of the bots, %d forged a token, %d replayed one and %d tried to pass the allowance.\n\n",
		kinds[rehearse.DoubleClick], kinds[rehearse.Forger], kinds[rehearse.Replayer], kinds[rehearse.Greedy])

	var funnel, latency table
	latency.add("LATENCY", "P50", "P90", "P99", "MAX")
	for _, step := range rehearse.Steps {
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
	for _, check := range report.Checks {
		if check.Breaches == 0 {
			fmt.Fprintf(out, "ok      %s\n", check.Promise)
			continue
		}
		fmt.Fprintf(out, "BROKEN  %s\n", check.Promise)
		for _, evidence := range check.Evidence {
			fmt.Fprintf(out, "          %s\n", printable(evidence))
		}
		if more := check.Breaches - len(check.Evidence); more > 0 {
			fmt.Fprintf(out, "          and %d more\n", more)
		}
	}
	if report.OK {
		fmt.Fprintln(out, "\nThe rehearsal passed.")
	} else {
		fmt.Fprintln(out, "\nThe rehearsal failed: a promise was broken.")
	}
}

func countCell(count int) string { return fmt.Sprintf("%7d", count) }

func millis(took time.Duration) string {
	return fmt.Sprintf("%.1f ms", float64(took)/float64(time.Millisecond))
}
