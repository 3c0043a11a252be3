package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// report holds the lines of the tables.
type report struct {
	cores                                      int
	comparisons, baselines, notes, rooms, ways [][]string
}

func (r *report) print(to io.Writer, o options) {
	fmt.Fprintf(to, "\n%s, %d cores, Linux %s. Go %s, nginx %s with Lua module %s, HAProxy %s, Varnish %s, Redis %s, PostgreSQL %s, wrk %s. Rounds: %d.\n",
		findInFile("/proc/cpuinfo", `model name\s*: (.*)`), r.cores, findInFile("/proc/sys/kernel/osrelease", versionPattern),
		strings.TrimPrefix(runtime.Version(), "go"), version("nginx", "-v"),
		version("dpkg-query", "-W", "-f", "${source:Upstream-Version}", "libnginx-mod-http-lua"), version("haproxy", "-v"), version("varnishd", "-V"),
		version("redis-server", "-v"), version(postgres(), "-V"), version("wrk", "-v"), o.rounds)
	table(to, r.comparisons, "Work", "Ratio (range)", "Target",
		"flashgate, per CPU-second", "Peer, per CPU-second", "Peer", "flashgate p99", "Peer p99")
	table(to, r.baselines, "Work", "CPU against the baseline (range)", "Target", "flashgate, CPU for each", "Baseline, CPU for each")
	table(to, r.notes, "Measure", "Result")
	table(to, r.rooms, "Measure", "Figure", "Target", "Detail")
	table(to, r.ways, "Way to take stock", "Purchases a second", "Units oversold", "Buyers wrongly refused")
}

func table(to io.Writer, lines [][]string, headings ...string) {
	if len(lines) == 0 {
		return
	}
	fmt.Fprintf(to, "\n| %s |\n%s|\n", strings.Join(headings, " | "), strings.Repeat("|---", len(headings)))
	for _, cells := range lines {
		fmt.Fprintf(to, "| %s |\n", strings.Join(cells, " | "))
	}
}

const versionPattern = `(\d+\.\d+(\.\d+)?)`

func version(program string, arguments ...string) string {
	output, _ := exec.Command(program, arguments...).CombinedOutput() // wrk -v exits with 1
	return find(output, versionPattern)
}

func postgres() string {
	if installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres"); len(installed) > 0 {
		return installed[len(installed)-1]
	}
	return "postgres"
}

func findInFile(path, pattern string) string {
	text, _ := os.ReadFile(path)
	return find(text, pattern)
}

func find(text []byte, pattern string) string {
	if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return "(unknown)"
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func mebibytes(value float64) string { return fmt.Sprintf("%.0f MiB", value) }

func microseconds(value float64) string { return fmt.Sprintf("%.1f µs", value) }

// rounded keeps three digits, which is more than a second run would repeat.
func rounded(value float64) string {
	unit := math.Pow(10, max(0, math.Floor(math.Log10(value))-2))
	return grouped(int(math.Round(value/unit) * unit))
}

func grouped(number int) string {
	if number < 1000 {
		return strconv.Itoa(number)
	}
	return fmt.Sprintf("%s,%03d", grouped(number/1000), number%1000)
}
