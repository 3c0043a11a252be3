// Package gateway admits or refuses each request: it passes shop routes to the shop under the rules, and
// answers sale routes itself, from memory wherever it can.
package gateway

import (
	"bytes"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"flashgate/gateway/guard"
	"flashgate/gateway/limit"
	"flashgate/gateway/request"
	"flashgate/gateway/salecache"
	"flashgate/internal/config"
	"flashgate/internal/metrics"
	"flashgate/internal/redisconn"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// Backend takes the requests that survive the gateway.
type Backend interface {
	Purchase(saleID string, token []byte, quantity int64) (receipt sale.Receipt, repeated bool, problem *reply.Problem)
	Order(saleID string, id sale.OrderID) (sale.Receipt, *reply.Problem)
	OrdersOf(saleID, buyer string) ([]sale.Receipt, *reply.Problem)
}

// Parts are what a gateway keeps across reloads. Redis may be nil; Stock and Backend are nil without sales.
type Parts struct {
	Redis   *redisconn.Conn
	Stock   *stock.Stock
	Backend Backend
	Metrics *metrics.Metrics
	Log     *zap.Logger
}

// Gateway handles requests.
type Gateway struct {
	Parts
	// Sales is nil without sales. The caller runs it.
	Sales *salecache.Cache

	limiters  *limit.Limiters
	setup     atomic.Pointer[setup]
	shopTally *metrics.Tally
	saleTally *metrics.Tally
}

// New needs neither Redis nor the shop to be up.
func New(cfg *config.Config, parts Parts) (*Gateway, error) {
	g := &Gateway{
		Parts: parts, limiters: limit.New(parts.Redis),
		shopTally: parts.Metrics.Requests.For("shop"), saleTally: parts.Metrics.Requests.For("sale"),
	}
	if parts.Stock != nil {
		g.Sales = salecache.New(parts.Stock, func(id string, rates sale.Rates) (_, _ *guard.SaleRate) {
			return g.setup.Load().guard.SaleRates(id, rates)
		}, parts.Log)
	}
	return g, g.Reload(cfg, func() error { return nil })
}

// Handle is the way of every request.
func (g *Gateway) Handle(req *request.Request) {
	r := call{Request: req, setup: g.setup.Load(), outcome: metrics.Refused(reply.Internal)}
	if r.cfg.Log.Access {
		defer g.logAccess(&r, time.Now())
	}
	r.rules = r.guard.Begin(req, r.knownBuyer)
	defer r.rules.End()

	if path, own := bytes.CutPrefix(req.Path(), r.prefix); own {
		r.outcome = g.serveOwn(&r, path)
		g.saleTally.Count(r.outcome)
	} else {
		r.outcome = r.serveShop()
		g.shopTally.Count(r.outcome)
	}
}

// call is one request under the setup that it met.
type call struct {
	*request.Request
	*setup
	rules *guard.Evaluation

	outcome metrics.Outcome
	rule    string // that refused the request, if one did
}

func (r *call) serveShop() metrics.Outcome {
	refusal := r.rules.Screen()
	if refusal == nil {
		refusal = r.rules.Limit()
	}
	if refusal != nil {
		return r.refuseBrowser(refusal)
	}
	if problem := r.proxy.Forward(r.Request, r.rules); problem != nil {
		outcome := r.refuse(problem)
		r.pages.Refusal(r.Request, problem)
		return outcome
	}
	return metrics.Passed
}

func (r *call) refuse(problem *reply.Problem) metrics.Outcome {
	problem.Write(&r.Ctx.Response, 0)
	return metrics.Refused(problem.Code)
}

func (r *call) refuseByRule(refusal *guard.Refusal) metrics.Outcome {
	r.rule = refusal.Rule
	refusal.Write(&r.Ctx.Response)
	return metrics.Refused(refusal.Problem.Code)
}

// refuseBrowser is refuseByRule where the visitor may want a page, which a rule's own body overrides.
func (r *call) refuseBrowser(refusal *guard.Refusal) metrics.Outcome {
	outcome := r.refuseByRule(refusal)
	if !refusal.Custom() {
		r.pages.Refusal(r.Request, refusal.Problem)
	}
	return outcome
}

// logAccess leaves out the query and the headers, where shops and buyers keep their secrets.
func (g *Gateway) logAccess(r *call, began time.Time) {
	g.Log.Info("request",
		zap.String("method", string(r.Method())), zap.String("host", string(r.Host())), zap.String("path", string(r.Path())),
		zap.Int("status", r.Ctx.Response.StatusCode()), zap.Stringer("outcome", r.outcome), zap.String("rule", r.rule),
		zap.Stringer("ip", r.IP()), zap.String("request_id", string(r.RequestID())), zap.Duration("took", time.Since(began)))
}
