// Package sales answers the sale routes, from memory wherever it can. Start reading at the table in routes.go.
package sales

import (
	"encoding/json"
	"net/http"

	"flashgate/gateway/call"
	"flashgate/gateway/overview"
	"flashgate/gateway/rooms"
	"flashgate/internal/config"
	"flashgate/internal/metrics"
	"flashgate/internal/raffle"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// Backend takes the requests that survive the gateway.
type Backend interface {
	Purchase(saleID string, token []byte, quantity int64) (receipt sale.Receipt, repeated bool, problem *reply.Problem)
	Order(saleID string, id sale.OrderID) (sale.Receipt, *reply.Problem)
	OrdersOf(saleID, buyer string) ([]sale.Receipt, *reply.Problem)
	// Entry only reads if the wish is nil.
	Entry(saleID, buyer string, wish *raffle.Wish) (raffle.Receipt, *reply.Problem)
}

var (
	refuseNoSales   = reply.New(reply.NotFound, "This gateway runs no sales: its config lacks a secret or a buyer section.")
	refuseOtherShop = reply.New(reply.NotFound, "This shop runs no sales: they answer only on the hosts of the shop that buyer.shop names.")
)

// RefuseOff answers the sale routes of a shop that has none.
func RefuseOff(cfg *config.Config) *reply.Problem {
	if len(cfg.Shops) > 0 {
		return refuseOtherShop
	}
	return refuseNoSales
}

// Routes are the sale routes under one config.
type Routes struct {
	backend    Backend
	door       *rooms.Door
	prefix     string
	loginField []byte // JSON, with its comma
	overview   overview.Overview
}

// visit is a request to a sale route.
type visit struct {
	*call.Call
	guest *rooms.Guest
}

// New takes no backend and no door for a gateway without sales.
func New(cfg *config.Config, backend Backend, door *rooms.Door) *Routes {
	rs := &Routes{backend: backend, door: door, prefix: cfg.PathPrefix + "/"}
	if cfg.Buyer.LoginURL != "" {
		link, _ := json.Marshal(cfg.Buyer.LoginURL)
		rs.loginField = append([]byte(`,"login_url":`), link...)
	}
	return rs
}

// Serve answers a path under path_prefix.
func (rs *Routes) Serve(c *call.Call, guest *rooms.Guest, path []byte) metrics.Outcome {
	route, endpoint := find(c.Method(), path)
	if c.Follow(route); c.Sales == nil {
		return c.Refuse(RefuseOff(c.Config))
	}
	c.Sale = c.Sales.Ask(route.ID)

	outcome, answered := c.ScreenRoute()
	if !answered {
		outcome = endpoint.serve(rs, visit{c, guest})
	}
	c.CountForReport(outcome)
	if c.Sale != nil && string(c.Method()) == http.MethodPost {
		c.Sale.Tally.Count(outcome)
		if c.BySaleRate && outcome == metrics.Refused(reply.RateLimited) {
			c.Sale.Tally.Count(metrics.OverRate(c.Rule))
		}
	}
	return outcome
}
