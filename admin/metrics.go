package admin

import (
	"net/http"
	"net/netip"
	"strings"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"flashgate/internal/config"
)

// sharedSpace is not routed on the internet. Clusters and private overlays take their addresses from it.
var sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

// metrics needs a token from anybody who may be outside, since a hosted shop must be able to reach this listener.
func (s *server) metrics() http.Handler {
	serve := promhttp.HandlerFor(s.Metrics.Registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch role := s.senderOf(r).role; {
		case isPrivate(r.RemoteAddr) && !isProxied(r):
			serve.ServeHTTP(w, r)
		case role == "":
			s.refuseStranger(w, r)
		case role == config.ShopRole:
			Refuse(w, refuseRole[role]) // they name the sales of others
		default:
			serve.ServeHTTP(w, r)
		}
	})
}

func isPrivate(peer string) bool {
	parsed, _ := netip.ParseAddrPort(peer)
	address := parsed.Addr().Unmap()
	return address.IsLoopback() || address.IsPrivate() || address.IsLinkLocalUnicast() || sharedSpace.Contains(address)
}

// isProxied counts HTTP/1.0 as a proxy's, because a bare proxy_pass in nginx speaks it and adds no header.
func isProxied(r *http.Request) bool {
	for name := range r.Header {
		if name == "Via" || strings.Contains(name, "Forwarded") || strings.HasSuffix(name, "-Ip") {
			return true
		}
	}
	return !r.ProtoAtLeast(1, 1)
}
