package listen

import (
	"time"

	"go.uber.org/zap"

	"flashgate/gateway/request"
	"flashgate/internal/metrics"
)

const (
	samplePeriod = 250 * time.Millisecond
	// trimPause keeps a flood of large requests from having all connections ranked without a break.
	trimPause = 5 * time.Millisecond
)

// watch finds the visitors who have stalled, and keeps all within the memory budget, until stop is closed.
func (s *Server) watch(stop <-chan struct{}) {
	period := min(samplePeriod, s.patience/4)
	sample := time.NewTicker(period)
	defer sample.Stop()
	var all []*connection
	for {
		select {
		case <-stop:
			return
		case <-sample.C:
			all = s.appendConnections(all[:0])
			for _, c := range all {
				c.link.Socket.SamplePace(period, s.patience)
			}
		case <-s.memory.Overrun():
			all = s.appendConnections(all[:0])
		}
		s.trim(all)
		s.census.expire()
		clear(all)
		time.Sleep(trimPause)
	}
}

func (s *Server) appendConnections(all []*connection) []*connection {
	s.each(func(c *connection) { all = append(all, c) })
	return all
}

var cutMessages = map[metrics.CutReason]string{
	metrics.CutForPool:        "the connections to the shop ran short, so a visitor who had stalled was cut; see proxy.max_connections",
	metrics.CutForConnections: "visitors.max_connections is reached, so an unused connection of the address with the most was closed",
	metrics.CutForMemory:      "visitors.max_memory is reached, so the largest and slowest requests are cut",
}

func (s *Server) noteCut(link *request.Link, reason metrics.CutReason) {
	s.metrics.VisitorCuts.WithLabelValues(string(reason)).Inc()
	s.cuts.Warn(cutMessages[reason], zap.Stringer("peer", link.Peer))
}
