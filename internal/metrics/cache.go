package metrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	cacheRequests = prometheus.NewDesc("flashgate_cache_requests_total", "Requests that met a cache rule, by result.", []string{"rule", "result"}, nil)
	cacheFetches  = prometheus.NewDesc("flashgate_cache_fetches_total", "Requests that the cache made to the shop.", []string{"rule"}, nil)
)

// CacheResult is a cache's outcome as metrics and the console name it.
func (o Outcome) CacheResult() string { return strings.TrimPrefix(o.String(), "cache_") }

// cacheCollector serves the cache's part of the rules' tallies.
type cacheCollector struct{ rules *Tallies }

func (cacheCollector) Describe(out chan<- *prometheus.Desc) {
	out <- cacheRequests
	out <- cacheFetches
}

func (c cacheCollector) Collect(out chan<- prometheus.Metric) {
	for name, tally := range c.rules.All() {
		for outcome := CacheHit; outcome < CacheFetch; outcome++ {
			if count := tally.sinceStart(outcome); count > 0 {
				out <- prometheus.MustNewConstMetric(cacheRequests, prometheus.CounterValue, float64(count), name, outcome.CacheResult())
			}
		}
		if count := tally.sinceStart(CacheFetch); count > 0 {
			out <- prometheus.MustNewConstMetric(cacheFetches, prometheus.CounterValue, float64(count), name)
		}
	}
}
