// Package proxy passes requests to the shop, and the shop's replies back, as they are.
package proxy

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"flashgate/gateway/http1"
	"flashgate/gateway/request"
	"flashgate/internal/config"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
)

// Slots are a request's places under concurrency limits.
type Slots interface {
	// Release gives them back. Calling it again does nothing.
	Release()
	// Retake takes them again, and reports whether it could. It stops waiting for them when calledOff reports true.
	Retake(calledOff func() bool) bool
}

const complaintPause = time.Second

var (
	shopDown    = reply.New(reply.ShopDown, "The shop cannot be reached, or gave no valid reply.")
	shopTimeout = reply.New(reply.ShopTimeout, "The shop did not answer in time.")
	shopBusy    = reply.New(reply.Busy, "All connections to the shop are in use. Try again shortly.")
)

// Proxy holds the connections to the shop.
type Proxy struct {
	pools   []*pool
	turn    atomic.Uint64
	metrics *metrics.Metrics
	log     *zap.Logger

	nextComplaint atomic.Int64
}

// New prepares a proxy. It does not connect yet.
func New(cfg *config.Config, m *metrics.Metrics, log *zap.Logger) (*Proxy, error) {
	if len(cfg.Shop) == 0 {
		return nil, errors.New("shop: no address is given")
	}
	secure := &tls.Config{MinVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	if file := cfg.Proxy.CAFile; file != "" {
		certificates, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("proxy.ca_file: %w", err)
		}
		secure.RootCAs = x509.NewCertPool()
		if !secure.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("proxy.ca_file: %s holds no PEM certificate", file)
		}
	}
	p := &Proxy{metrics: m, log: log}
	for _, shop := range cfg.Shop {
		pool := newPool(shop, cfg.Proxy, secure, log)
		pool.balanced = len(cfg.Shop) > 1
		p.pools = append(p.pools, pool)
	}
	return p, nil
}

// Close closes the idle connections, and the others when their replies end. A late Forward still works.
func (p *Proxy) Close() {
	for _, pool := range p.pools {
		pool.close()
	}
}

// Forward sends the request to the shop and the reply to the visitor, with the headers that Ctx.Response had. The
// last bytes may wait for the handler to return. If no reply has begun, it returns the problem for the caller to
// write instead.
//
// slots, unless nil, are released when the shop has finished or failed: just before the reply's last bytes go out,
// so that a visitor who has them finds the place free. For a tunnel, the reply is the 101.
func (p *Proxy) Forward(req *request.Request, slots Slots) *reply.Problem {
	x := newExchange(p, req, slots)
	defer x.release()
	body, problem := req.BodyStart(request.BodyAhead)
	if problem != nil {
		return problem
	}
	x.describe(body)
	began := http1.Now()
	if err := x.ask(); err != nil {
		return x.explain(err)
	}
	p.metrics.ShopSeconds.Observe((http1.Now() - began).Seconds())
	if x.status == switchingProtocols {
		x.tunnel()
	} else if err := x.relay(); err != nil {
		req.CutOff()
	}
	return nil
}

// explain names the refusal for an exchange that got no reply.
func (x *exchange) explain(err error) *reply.Problem {
	if problem := x.stopUpload(); problem != nil {
		return problem
	}
	switch {
	case errors.Is(err, shopBusy):
		return shopBusy
	case errors.Is(err, shopDown):
		return shopDown
	}
	x.conn.pool.noteNoReply()
	x.complain("the shop gave no reply", err)
	if http1.IsTimeout(err) {
		return shopTimeout
	}
	return shopDown
}

// complain logs at most a line a second, however many requests fail.
func (x *exchange) complain(what string, err error) {
	now, next := http1.Now(), x.proxy.nextComplaint.Load()
	if x.request.Link().Severed() || int64(now) < next || !x.proxy.nextComplaint.CompareAndSwap(next, int64(now+complaintPause)) {
		return
	}
	x.proxy.log.Warn(what, zap.String("shop", x.address), zap.ByteString("request_id", x.request.RequestID()), zap.Error(err))
}

// connect takes the addresses in turn. Those that failed lately are tried only if no other one is up.
func (p *Proxy) connect(u user, need freshness) (*shopConn, error) {
	var skipped []*pool
	failure := shopDown
	turn := p.turn.Add(1)
	for i := range uint64(len(p.pools)) {
		pool := p.pools[(turn+i)%uint64(len(p.pools))]
		need, skip := pool.consider(need)
		if skip {
			skipped = append(skipped, pool)
			p.turn.Add(1) // or the next address would get this one's share as well as its own
			continue
		}
		conn, problem := pool.get(u, need)
		if problem == nil {
			return conn, nil
		}
		if problem == shopBusy {
			failure = shopBusy
		}
	}
	if failure == shopBusy {
		return nil, failure
	}
	for _, pool := range skipped {
		if conn, problem := pool.get(u, need); problem == nil {
			return conn, nil
		}
	}
	return nil, failure
}
