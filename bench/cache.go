package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"flashgate/gateway/proxy"
	"flashgate/internal/testkit"
)

// serveSmallFromCache stops the shop before it measures, so that a side which does not answer from its cache fails.
func serveSmallFromCache(l *lab) {
	shop, views := l.startShopServer(nil), l.pageViews(productPage)
	with := settings{Shop: shop.address, CacheFor: "1h"}
	servers := append(l.startBuilds(with), l.startNginxCache(with), l.startVarnish(with))
	for _, s := range servers {
		l.repeat(s, views, http.StatusOK)
	}
	shop.Kill()
	l.compare("A cached page of 2 KB", cacheTarget, l.alternateRepeating(views, http.StatusOK, servers...)...)
}

// serveRealFromCache leaves out Varnish, which has no TLS.
func serveRealFromCache(l *lab) {
	shop := l.startShopServer(nil)
	with := settings{Shop: shop.address, CacheFor: "1h", TLS: l.newCertificate(), Compressed: true}
	ours, peer := l.startFlashgate(with), l.startNginxCache(with)
	views := l.writeRequests(addresses, func(int) string { return realPage.requestLine() + navigationFields })
	bodies := map[*server]string{ours: l.awaitCompressed(ours, realPage), peer: l.awaitCompressed(peer, realPage)}
	shop.Kill()
	sides := l.alternate(l.rounds, func(s *server, _ int) sample {
		views.page = bodies[s]
		return l.repeat(s, views, http.StatusOK)
	}, ours, peer)
	l.compare("A cached page of 100 KB, to a browser over TLS", cacheTarget, sides...)
	share := float64(len(bodies[ours])) / float64(len(bodies[peer]))
	l.judge("Bytes of that page, against the peer's", fmt.Sprintf("**%.2fx**", share), pageBytesTarget.judge(share),
		"%s against %s, of %s", grouped(len(bodies[ours])), grouped(len(bodies[peer])), grouped(len(realPage.Body)))
}

func (l *lab) startNginxCache(with settings) *server {
	return l.listening(l.start("nginx proxy_cache", l.serverCore, "nginx-cache.conf", with, "nginx", "-p", l.TempDir(), "-c"))
}

// startVarnish returns the process that serves, which is a child of the one that it starts.
func (l *lab) startVarnish(with settings) *server {
	with.Listen = testkit.FreeAddress(l)
	folder := l.TempDir()
	l.must(os.Chmod(folder, 0o755))
	// Logging is masked, and the threads are all there from the start.
	manager := testkit.Start(l, onCore(l.serverCore, "varnishd", "-F", "-j", "none", "-n", filepath.Join(folder, "work"), "-T", "none",
		"-a", with.Listen, "-f", l.render("varnish.vcl", with), "-s", "malloc,64m", "-p", "thread_pools=1", "-p", "thread_pool_min=100",
		"-p", "vsl_mask=-ReqHeader,-ReqUnset,-RespHeader,-RespUnset,-RespProtocol,-RespStatus,-RespReason,-ReqMethod,-ReqURL,-ReqProtocol,"+
			"-ReqStart,-ReqAcct,-Timestamp,-VCL_call,-VCL_return,-Hit,-Filters,-Link"))
	s := &server{Process: manager, name: "Varnish", address: with.Listen}
	l.Cleanup(func() { l.stop(s) })
	testkit.Eventually(l, "Varnish serves", func() bool { return answers("http://" + s.address + smallPage.Path) })
	s.child = int(l.numberIn(manager.Output(), `Child \((\d+)\) Started`))
	return s
}

const (
	renderTime  = 200 * time.Millisecond
	rushPeriods = 5
)

// reloadRush has the crowd reload a page that is slow to render, each visitor once in each period.
func reloadRush(l *lab) {
	var mu sync.Mutex
	var fetches []time.Time
	var requests int
	listener, err := net.Listen("tcp", testkit.FreeAddress(l))
	l.must(err)
	shop := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		if requests++; r.Header.Get("X-Forwarded-For") == proxy.Nobody {
			fetches = append(fetches, time.Now())
		}
		mu.Unlock()
		time.Sleep(renderTime)
		_, _ = io.WriteString(w, smallPage.Body)
	})}
	go func() { _ = shop.Serve(listener) }()
	defer shop.Close()
	gateway := l.startFlashgate(settings{Shop: listener.Addr().String(), CacheFor: "2s"})

	visitors := make([]*visitor, crowdSize)
	for number := range visitors {
		visitors[number] = l.connect(gateway)
		defer visitors[number].leave()
	}
	start := time.Now().Add(100 * time.Millisecond)
	waits := make([][]time.Duration, crowdSize)
	var group errgroup.Group
	for number, v := range visitors {
		group.Go(func() (err error) {
			first := start.Add(crowdPeriod * time.Duration(number) / crowdSize)
			waits[number], err = v.viewEachPeriod(requestFrom(number, smallPage.requestLine()), first, rushPeriods, new(atomic.Int64))
			return err
		})
	}
	l.must(group.Wait())

	mu.Lock()
	defer mu.Unlock()
	closest := time.Hour
	for i := 1; i < len(fetches); i++ {
		closest = min(closest, fetches[i].Sub(fetches[i-1]))
	}
	sorted := slices.Sorted(slices.Values(slices.Concat(waits...)))
	l.note(fmt.Sprintf("10,000 visitors reload a page that takes the shop %s, with `for: 2s`", milliseconds(renderTime)),
		"**%d requests** to the shop for %s in %s; %d are fetches, at least %.1f s apart; after the first 2 s, p99 %s and slowest reply **%s**",
		requests, grouped(crowdSize*(1+rushPeriods)), crowdPeriod*(1+rushPeriods), len(fetches), closest.Seconds(),
		milliseconds(sorted[len(sorted)*99/100]), milliseconds(sorted[len(sorted)-1]))
}

// manyPatterns compares a request that passes 1,000 rules with patterns, half of them cache rules, with one that passes
// 1,000 plain rules. With a baseline, that runs the plain ones.
func manyPatterns(l *lab) {
	plain := settings{Shop: l.startShop(), PerMinute: neverReached, isBaseline: l.baseline != ""}
	patterned := settings{Shop: plain.Shop, PerMinute: neverReached}
	for i := range 999 {
		plain.OtherRules = append(plain.OtherRules, plainMatch(i))
		match := fmt.Sprintf([...]string{"path: '/**/*.type%d'", "path: '/section%d*/**'", "path: '/products/*-%d.json'", "path: '/products/**/part%d'"}[i%4], i)
		if i%8 < 4 {
			patterned.OtherRules = append(patterned.OtherRules, match)
		} else {
			patterned.CacheRules = append(patterned.CacheRules, match)
		}
	}
	ours, theirs := l.startFlashgate(patterned), l.startFlashgate(plain)
	ours.name += ", patterns"
	sides := l.alternateRepeating(l.pageViews(smallPage), http.StatusOK, ours, theirs)
	ratio := ratiosOf(sample.microsecondsEach, sides[0], sides[1])
	l.note("CPU for a request that passes 1,000 rules with patterns and meets no cache rule, against "+theirs.name+" with 1,000 plain rules",
		"%s; %s", ratio, patternsTarget.judge(median(ratio)))
}
