package main

import (
	"fmt"
	"net/http"
	"strings"

	"flashgate/internal/testkit"
)

// neverReached is a limit for one address, per minute, that is counted and refuses nothing.
const neverReached = 6000

// startLocalSides returns flashgate's builds, and then the peers that count in their own memory.
func (l *lab) startLocalSides(with settings) []*server {
	return append(l.startBuilds(with), l.startNginx(with), l.startHAProxy(with))
}

// refuseLocally has each address use up a limit of one request a minute, and then get 429.
func refuseLocally(l *lab) {
	l.compareRefusing("Refuse, over a local limit", localTarget, settings{})
}

// refuseOverTLS keeps its connections alive, as passOverTLS does, so no handshake is measured.
func refuseOverTLS(l *lab) {
	l.compareRefusing("Refuse over TLS", tlsTarget, settings{TLS: l.newCertificate()})
}

// passLocally counts each request under its address, and gets it a small page from the shop.
func passLocally(l *lab) {
	l.comparePassing("Pass to the shop under a local limit", localTarget, settings{}, smallPage)
}

func passOverTLS(l *lab) {
	l.comparePassing("Pass under a local limit, over TLS", tlsTarget, settings{TLS: l.newCertificate()}, smallPage)
}

func passLargePage(l *lab) {
	l.comparePassing("Pass a 100 KB page under a local limit", pageTarget, settings{LargeReplies: true}, largePage)
}

func (l *lab) compareRefusing(work string, goal target, with settings) {
	with.Shop, with.PerMinute = l.startShop(), 1
	servers := l.startLocalSides(with)
	for _, s := range servers {
		l.viewFromEachAddress(s)
	}
	sides := l.alternateRepeating(l.pageViews(smallPage), http.StatusTooManyRequests, servers...)
	l.compare(work, goal, sides...)
}

func (l *lab) comparePassing(work string, goal target, with settings, of page) {
	with.Shop, with.PerMinute = l.startShop(), neverReached
	sides := l.alternateRepeating(l.pageViews(of), http.StatusOK, l.startLocalSides(with)...)
	l.expectCounting(sides)
	l.compare(work, goal, sides...)
}

func passShared(l *lab) {
	with := settings{Shop: l.startShop(), PerMinute: neverReached}
	var servers []*server
	for _, build := range l.builds(with) {
		build.Redis = testkit.StartRedis(l)
		servers = append(servers, l.startFlashgate(build))
	}
	peerAt := len(servers)
	servers = append(servers, l.startNginxWithLua(with))
	sides := l.alternateRepeating(l.pageViews(smallPage), http.StatusOK, servers...)
	l.expectCounting(sides)
	for _, s := range servers[:peerAt] {
		l.expectNoOutage(s)
	}
	l.compare("Pass to the shop under a shared limit", sharedTarget, sides...)
}

// plainMatch is one of many matches that no request of the benchmark meets.
func plainMatch(i int) string {
	return [...]string{
		fmt.Sprintf("path: /section%d/**", i), fmt.Sprintf("path: '/products/{id}/part%d'", i),
		fmt.Sprintf("host: shop%d.example", i), fmt.Sprintf("ip: 172.%d.%d.0/24", 16+i/256, i%256),
	}[i%4]
}

// manyRules adds 999 rules that the request does not meet.
func manyRules(l *lab) {
	with := settings{Shop: l.startShop(), PerMinute: 1}
	one := l.startFlashgate(with)
	for i := range 999 {
		with.OtherRules = append(with.OtherRules, plainMatch(i))
	}
	many, views := l.startFlashgate(with), l.pageViews(smallPage)
	many.name += ", 1,000 rules"
	l.once(one, views, statuses{http.StatusOK: views.count})
	l.once(many, views, statuses{http.StatusOK: views.count})
	sides := l.alternateRepeating(views, http.StatusTooManyRequests, one, many)
	l.note("CPU for a refusal with 1,000 rules, against one rule", "%s", ratiosOf(sample.perCPUSecond, sides[0], sides[1]))
}

// expectNoOutage fails a run in which flashgate gave up on Redis and counted locally, which costs less.
func (l *lab) expectNoOutage(s *server) {
	if strings.Contains(s.Output(), "Redis does not answer") || strings.Contains(s.Output(), "Redis did not count") {
		l.Fatal("flashgate stopped waiting for Redis; the machine is too busy for this row")
	}
}
