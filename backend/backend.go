// Package backend is the purchase API: the little that happens for a request that got past the gateway.
package backend

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"flashgate/internal/batch"
	"flashgate/internal/logging"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
	"flashgate/internal/token"
)

var refusals = [...]*reply.Problem{
	stock.Stopped:           sale.RefuseUnavailable,
	stock.Ended:             sale.RefuseEnded,
	stock.Paused:            sale.RefusePaused,
	stock.NotStarted:        sale.RefuseNotStarted,
	stock.SoldOut:           sale.RefuseSoldOut,
	stock.TokenExpired:      sale.RefuseTokenExpired,
	stock.BuyerLimitReached: sale.RefuseBuyerLimit,
	stock.NotEnoughStock:    reply.New(reply.NotEnoughStock, "Fewer units are left than were asked for. The same token can ask for fewer."),
	stock.Busy:              sale.RefuseBusy,
	stock.EntrantsOnly:      sale.RefuseEntrantsOnly,
	stock.Repeated:          nil,
}

var errLate = errors.New("a purchase took longer than redis.timeout to reach Redis, or units came back meanwhile; its repeat can succeed")

// Backend makes and finds orders. It needs only Redis, and the journal that its stock has been given.
type Backend struct {
	stock  *stock.Stock
	signer atomic.Pointer[token.Signer]
	log    *zap.Logger
}

// New makes a backend that accepts tokens signed with any of secrets.
func New(sales *stock.Stock, secrets []string, log *zap.Logger) *Backend {
	b := &Backend{stock: sales, log: logging.Sparse(log)}
	b.SetSecrets(secrets)
	return b
}

// SetSecrets applies a reloaded list of secrets.
func (b *Backend) SetSecrets(secrets []string) { b.signer.Store(token.NewSigner(secrets)) }

var purchases = sync.Pool{New: func() any { return new(stock.Purchase) }}

// Purchase makes the token's order, or finds the one that it made before. The token is checked again here, so
// that going round the gateway gains nothing.
func (b *Backend) Purchase(saleID string, tokenText []byte, quantity int64) (receipt sale.Receipt, repeated bool, problem *reply.Problem) {
	return b.purchase(saleID, tokenText, quantity, b.stock.Redis.Clock.Now())
}

func (b *Backend) purchase(saleID string, tokenText []byte, quantity int64, began time.Time) (receipt sale.Receipt, repeated bool, problem *reply.Problem) {
	purchase := purchases.Get().(*stock.Purchase)
	defer purchases.Put(purchase)
	if !b.signer.Load().Verify(saleID, tokenText, &purchase.Claims) {
		return receipt, false, sale.RefuseInvalidToken
	}
	purchase.Quantity, purchase.Began = quantity, began
	if err := b.stock.Sale(saleID).Purchase(purchase); err != nil {
		return receipt, false, b.refuseFor(saleID, err)
	}
	if purchase.Outcome == stock.Late {
		return receipt, false, b.refuseFor(saleID, errLate)
	}
	if problem := refusals[purchase.Outcome]; problem != nil {
		return receipt, false, problem
	}
	return purchase.Receipt, purchase.Outcome == stock.Repeated, nil
}

// Order finds an order by its id, which nobody but its buyer can know.
func (b *Backend) Order(saleID string, id sale.OrderID) (sale.Receipt, *reply.Problem) {
	found, err := b.stock.Sale(saleID).FindOrder(id)
	if err != nil {
		return sale.Receipt{}, b.refuseFor(saleID, err)
	}
	if len(found) == 0 {
		return sale.Receipt{}, sale.RefuseUnknownOrder
	}
	return found[0], nil
}

// OrdersOf lists a buyer's orders.
func (b *Backend) OrdersOf(saleID, buyer string) ([]sale.Receipt, *reply.Problem) {
	found, err := b.stock.Sale(saleID).FindOrdersOf(buyer)
	if err != nil {
		return nil, b.refuseFor(saleID, err)
	}
	return found, nil
}

func (b *Backend) refuseFor(saleID string, err error) *reply.Problem {
	if errors.Is(err, batch.ErrFull) {
		return sale.RefuseBusy
	}
	if unsupported, ok := errors.AsType[*reply.Problem](err); ok {
		b.log.Error("buyers are told that a sale is unavailable on this node", zap.String("sale", saleID), zap.String("why", unsupported.Detail))
		return unsupported
	}
	if entry := b.log.Check(zap.WarnLevel, "buyers are told that the sale is unavailable"); entry != nil {
		entry.Write(zap.String("sale", saleID), zap.Error(err))
	}
	return sale.RefuseUnavailable
}
