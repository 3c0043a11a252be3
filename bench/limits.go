package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"flashgate/internal/testkit"
)

// neverReached is a limit for one address, per minute, that is counted and refuses nothing.
const neverReached = 6000

func refuseLocally(l *lab) {
	with, views := settings{Shop: l.startShop(), PerMinute: 1}, l.pageViews()
	servers := []*server{l.startFlashgate(with), l.startNginx(with), l.startHAProxy(with)}
	for _, s := range servers {
		// This also shows that each side tells the addresses apart.
		l.once(s, views, statuses{http.StatusOK: views.count})
	}
	sides := l.alternateRepeating(views, http.StatusTooManyRequests, servers...)
	l.compare("Refuse, over a local limit", localTarget, sides[0], sides[1:]...)
}

func passLocally(l *lab) {
	with := settings{Shop: l.startShop(), PerMinute: neverReached}
	sides := l.alternateRepeating(l.pageViews(), http.StatusOK, l.startFlashgate(with), l.startNginx(with), l.startHAProxy(with))
	l.compare("Pass to the shop under a local limit", localTarget, sides[0], sides[1:]...)
}

func passShared(l *lab) {
	with := settings{Shop: l.startShop(), PerMinute: neverReached, Redis: testkit.StartRedis(l)}
	ours := l.startFlashgate(with)
	sides := l.alternateRepeating(l.pageViews(), http.StatusOK, ours, l.startNginxWithLua(with))
	l.expectNoOutage(ours)
	l.compare("Pass to the shop under a shared limit", sharedTarget, sides[0], sides[1])
}

func manyRules(l *lab) {
	with := settings{Shop: l.startShop(), PerMinute: 1}
	one := l.startFlashgate(with)
	for i := range 999 {
		with.OtherRules = append(with.OtherRules, [...]string{
			fmt.Sprintf("path: /section%d/**", i), fmt.Sprintf("path: '/products/{id}/part%d'", i),
			fmt.Sprintf("host: shop%d.example", i), fmt.Sprintf("ip: 172.%d.%d.0/24", 16+i/256, i%256),
		}[i%4])
	}
	many, views := l.startFlashgate(with), l.pageViews()
	many.name += ", 1,000 rules"
	l.once(one, views, statuses{http.StatusOK: views.count})
	l.once(many, views, statuses{http.StatusOK: views.count})
	sides := l.alternateRepeating(views, http.StatusTooManyRequests, one, many)
	l.note("CPU for a refusal with 1,000 rules, against one rule", "%s", ratiosOf(sample.perCPUSecond, sides[0], sides[1]))
}

func idleConnections(l *lab) {
	const count = 10_000
	gateway := l.startFlashgate(settings{Shop: l.startShop(), PerMinute: 2 * count})
	before := l.peakMiB(gateway)
	open := make([]net.Conn, count)
	for i := range open {
		conn, err := net.Dial("tcp", gateway.address)
		l.must(err)
		l.Cleanup(func() { _ = conn.Close() })
		open[i] = conn
		l.viewPage(conn)
	}
	// A second request shows that the gateway kept them all.
	for _, conn := range open {
		l.viewPage(conn)
	}
	l.note("Peak memory with 10,000 idle keep-alive connections", "**%.0f MiB** (%.0f MiB with none)", l.peakMiB(gateway), before)
}

func (l *lab) viewPage(conn net.Conn) {
	l.must(conn.SetDeadline(time.Now().Add(testkit.Timeout)))
	_, err := io.WriteString(conn, "GET /products/42 HTTP/1.1\r\nHost: shop.example\r\n\r\n")
	l.must(err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	l.must(err)
	l.must(response.Body.Close())
	if response.StatusCode != http.StatusOK {
		l.Fatalf("a page view got %s", response.Status)
	}
}

// expectNoOutage fails a run in which flashgate gave up on Redis and counted locally, which costs less.
func (l *lab) expectNoOutage(s *server) {
	if strings.Contains(s.Output(), "Redis does not answer") || strings.Contains(s.Output(), "Redis did not count") {
		l.Fatal("flashgate stopped waiting for Redis; the machine is too busy for this row")
	}
}
