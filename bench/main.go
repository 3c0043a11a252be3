// Command bench measures flashgate beside nginx, HAProxy, Caddy, Varnish and nginx with Lua. Start it with ./bench/run;
// docs/performance.md describes the method.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"time"
)

// row is one measurement, with servers of its own.
type row struct {
	name, about string
	measure     func(*lab)
}

var rows = []row{
	{"refuse", "refuse, over a local limit", refuseLocally},
	{"local", "pass to the shop under a local limit", passLocally},
	{"auth", "a decision for the shop's own proxy, against a local refusal", decideByAuth},
	{"refuse-tls", "refuse, over a local limit, on kept-alive TLS connections", refuseOverTLS},
	{"local-tls", "pass under a local limit, on kept-alive TLS connections", passOverTLS},
	{"local-h2", "the same over HTTP/2", passOverHTTP2},
	{"page", "pass a 100 KB page under a local limit", passLargePage},
	{"post", "JSON POST to an http shop", postToHTTP},
	{"post-tls", "JSON POST to an https shop", postToHTTPS},
	{"crowd", "10,000 connections that each ask once in 2 s", slowCrowd},
	{"crowd-limit", "the largest such crowd with p99 under 100 ms, and its memory", largestCrowd},
	{"cached", "a cached page of 2 KB", serveSmallFromCache},
	{"cached-large", "a cached page of 100 KB, to a browser over TLS", serveRealFromCache},
	{"rush", "10,000 visitors reload a slow page that is cached for 2 s", reloadRush},
	{"shared", "pass to the shop under a shared limit", passShared},
	{"sold-out", "purchase requests after the sell-out", refuseSoldOut},
	{"accept", "accepted purchases", acceptPurchases},
	{"sale", "a whole sale of 100,000 buyers", wholeSale},
	{"million", "the same sale with 1,000,000 buyers", millionBuyers},
	{"worker", "orders stored into PostgreSQL", storeBacklog},
	{"recover", "a journal of 100,000 orders: its memory, and a recovery from it", recoverBacklog},
	{"idle", "memory of idle connections, also after a 30 KB header each", idleConnections},
	{"rules", "1,000 rules against one", manyRules},
	{"patterns", "1,000 rules with patterns against 1,000 plain ones", manyPatterns},
	{"sales", "1,000 sales against one", manySales},
	{"idle-sales", "the cost of 5,000 idle sales, and the wait of a first order", idleSales},
	{"close", "the close of a sale of 1,000,000 units", closeLargeSale},
	{"stock", "four ways to take stock", takeStock},
	{"drop", "the real drop: 20,000 browsers connect with TLS, load a page five times and try for 200 units", realDrop},
	{"drop-h2", "the same over HTTP/2", realDropOverHTTP2},
	{"drop-room", "what a room adds to a drop of 100,000 visitors behind a load balancer", dropWithRoom},
	{"poll", "a poll and the waiting page, plain and branded, against a local refusal", pollWhileWaiting},
	{"pass", "a request with a pass, against one with no room", viewWithPass},
	{"place", "taking a place, in a shop's room and in a sale's", takePlaces},
	{"tiers", "taking a place in a sale's room, with tiers and without", takeTieredPlaces},
	{"line", "1,000,000 places beside 100,000, and the same line when 900,000 have left", longLine},
	{"line-loss", "a line of 1,000,000 after FLUSHALL", loseLine},
	{"closed-tabs", "a shop's room when a third of those who wait close their tabs", closeTabs},
	{"raffle", "1,000,000 entries in a raffle, and their draw", holdRaffle},
	{"claim", "a shop claims reservations on PostgreSQL while the crowd is refused", claimReservations},
}

const (
	// maxRounds keeps the rows of refusals within the minute for which their limit holds.
	maxRounds = 12
	// maxShrink leaves the smallest line longer than its room's capacity.
	maxShrink = 100
	rowLimit  = 10 * time.Minute
)

type options struct {
	flashgate, baseline  string
	profile              string
	rounds, shrink       int
	serverCore, loadCore int
}

func main() {
	log.SetFlags(0)
	if path := os.Getenv(profileVariable); path != "" {
		os.Exit(serveProfiled(path))
	}
	o, chosen := readArguments()
	if err := o.prepareBinaries(); err != nil {
		log.Fatal(err)
	}
	// Children inherit this core; only the server under test is moved to the other.
	if err := pin(os.Getpid(), o.loadCore); err != nil {
		log.Fatal(err)
	}
	results := &report{cores: runtime.NumCPU()}
	runtime.GOMAXPROCS(1)

	var failed []string
	for _, r := range chosen {
		began := time.Now()
		log.Printf("%s: %s", r.name, r.about)
		// The servers end with this process, however it ends.
		limit := time.AfterFunc(rowLimit, func() { log.Fatalf("%s took more than %s", r.name, rowLimit) })
		if !(&lab{options: o, report: results}).run(r.measure) {
			failed = append(failed, r.name)
		}
		limit.Stop()
		log.Printf("  took %s", time.Since(began).Round(time.Second))
	}
	if o.profile == "" {
		results.print(os.Stdout, o)
	}
	if len(failed) > 0 {
		log.Fatalf("these rows failed: %v", failed)
	}
	if o.profile != "" {
		if err := mergeProfiles(o.profile); err != nil {
			log.Fatal(err)
		}
	}
}

func readArguments() (o options, chosen []row) {
	flag.StringVar(&o.flashgate, "flashgate", "", "measure this `BINARY`, instead of a release build of the working tree")
	flag.StringVar(&o.baseline, "baseline", "", "also measure this earlier `BINARY` of flashgate, and compare their CPU time")
	flag.StringVar(&o.profile, "profile", "", "write flashgate's CPU profile over the chosen rows to `FILE`, instead of the tables")
	flag.IntVar(&o.rounds, "rounds", 7, fmt.Sprintf("rounds of each comparison, up to %d; the crowd gets half as many, and a whole sale, a drop and the worker a third", maxRounds))
	flag.IntVar(&o.shrink, "shrink", 1, "divide the crowds of the drop and of rooms by `N`, to try those rows quickly")
	flag.IntVar(&o.serverCore, "server-core", 0, "the core of the server under test")
	flag.IntVar(&o.loadCore, "load-core", 1, "the core of everything else")
	flag.Usage = func() {
		log.Print("Usage: ./bench/run [OPTIONS] [ROW...]\n\nRows, all by default:")
		for _, r := range rows {
			log.Printf("  %-12s %s", r.name, r.about)
		}
		log.Print("\nOptions:")
		flag.PrintDefaults()
	}
	flag.Parse()
	if o.rounds < 1 || o.rounds > maxRounds {
		log.Fatalf("-rounds must be from 1 to %d", maxRounds)
	}
	if o.shrink < 1 || o.shrink > maxShrink {
		log.Fatalf("-shrink must be from 1 to %d", maxShrink)
	}
	if o.baseline != "" && o.profile != "" {
		log.Fatal("-profile prints no tables, so leave out -baseline")
	}
	for _, name := range flag.Args() {
		at := slices.IndexFunc(rows, func(r row) bool { return r.name == name })
		if at < 0 {
			log.Fatalf("%q is not a row; -h lists them, and options go before them", name)
		}
		chosen = append(chosen, rows[at])
	}
	if chosen == nil {
		chosen = rows
	}
	return o, chosen
}
