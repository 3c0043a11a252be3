package ledger

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"flashgate/internal/sale"
)

const (
	// maxBuyersOrders bounds the orders of one buyer that a claim reads, the newest first.
	maxBuyersOrders = 1000
	// referenceLocks is how many rows of flashgate_meta serve as locks for all references.
	referenceLocks = 256
	// foreignReference is shown in place of another shop's reference. It ends in a control character, so no call can name it.
	foreignReference = "(another shop's)\n"
)

var errMoreSales = errors.New("the checkout's orders keep moving to other sales")

// checkout is one attempt at a change of a reference's orders, which may lie in several sales.
type checkout struct {
	sale.Checkout
	// buyer, unless empty, is whose orders are read too. Only those that bear on the change are kept.
	buyer   string
	bears   func(Order) bool
	dryRun  bool
	prepare func(saleID string) // runs for each sale before it is locked

	saleIDs      []string
	sales        []Sale
	held, buyers []Order // both oldest first
}

// withCheckout runs work in a transaction that holds the lock of each sale in which the reference has an order, or the buyer
// an open one. Only reading shows which sales those are, so it reads again whenever it finds one that it has not locked.
func (l *Ledger) withCheckout(ctx context.Context, c *checkout, work func(session) error) error {
	var commits []Commit
	attempt := func(tx session) error {
		if err := c.read(ctx, tx); err != nil {
			return err
		}
		commits = make([]Commit, len(c.sales))
		for i := range c.sales {
			commits[i] = Commit{SaleID: c.sales[i].ID, After: c.sales[i].Version}
		}
		return work(tx)
	}
	if c.SaleID != "" {
		c.saleIDs = []string{c.SaleID}
	}
	err := errMoreSales
	for tries, prepared := 0, 0; errors.Is(err, errMoreSales) && tries < maxTries; tries++ {
		for ; c.prepare != nil && prepared < len(c.saleIDs); prepared++ {
			c.prepare(c.saleIDs[prepared])
		}
		if c.dryRun || len(c.saleIDs) == 0 {
			_, err = byIndex(ctx, l, func(s session) (struct{}, error) { return struct{}{}, attempt(s) })
		} else {
			err = l.transact(ctx, attempt)
		}
	}
	for i := 0; err == nil && i < len(commits); i++ {
		commits[i].Version = c.sales[i].Version
		l.announce(ctx, commits[i])
	}
	return err
}

func (c *checkout) read(ctx context.Context, tx session) error {
	c.sales, c.held, c.buyers = nil, nil, nil
	within, args := c.within()
	reads := append(c.locks(tx), into(&c.held, scanOrder, statement{
		text: selectOrders + "WHERE reference = ? AND claimed_at IS NOT NULL" + within, args: append([]any{c.Reference}, args...),
	}))
	if c.buyer != "" {
		reads = append(reads, into(&c.buyers, scanOrder, statement{
			text: selectOrders + "WHERE buyer_id = ?" + within + " ORDER BY created_at DESC, id DESC LIMIT ?",
			args: slices.Concat([]any{c.buyer}, args, []any{maxBuyersOrders}),
		}))
	}
	if err := tx.pipeline(ctx, reads...); err != nil {
		return err
	} else if c.SaleID != "" && len(c.sales) == 0 {
		return ErrUnknownSale
	}
	for i := range c.sales {
		if c.sales[i].Unsupported != nil {
			return c.sales[i].Unsupported
		}
	}
	// Two shops can have the same order number, and both sell from a sale that neither owns.
	c.held = slices.DeleteFunc(c.held, c.isForeign)
	for i := range c.buyers {
		if c.isForeign(c.buyers[i]) {
			c.buyers[i].Reference = foreignReference
		}
	}
	c.buyers = slices.DeleteFunc(c.buyers, func(o Order) bool { return !c.bears(o) })
	slices.Reverse(c.buyers)
	slices.SortFunc(c.held, byAge)

	locked := len(c.saleIDs)
	for i, order := range slices.Concat(c.held, c.buyers) {
		if (i < len(c.held) || isOpen(order)) && !slices.Contains(c.saleIDs, order.SaleID) {
			c.saleIDs = append(c.saleIDs, order.SaleID)
		}
	}
	if len(c.saleIDs) > locked {
		return errMoreSales
	}
	return nil
}

func (c *checkout) isForeign(o Order) bool {
	return c.Shop != "" && o.claimedBy != "" && o.claimedBy != c.Shop
}

// within narrows a query of orders to the sales that the checkout may touch. COALESCE is explained at searchFor.
func (c *checkout) within() (string, []any) {
	switch {
	case c.SaleID != "":
		return " AND COALESCE(sale_id, '') = ?", []any{c.SaleID}
	case c.Shop != "":
		return " AND (SELECT owner FROM flashgate_sales s WHERE s.id = flashgate_orders.sale_id) IN ('', ?)", []any{c.Shop}
	default:
		return "", nil
	}
}

// locks takes the sales in the order of their ids, so that two carts never wait for each other.
func (c *checkout) locks(tx session) (locks []statement) {
	if len(c.saleIDs) == 0 {
		return nil
	}
	sales := statement{text: selectSales + "WHERE id IN " + placeholders(len(c.saleIDs)) + " ORDER BY id", args: arguments(c.saleIDs)}
	if !c.dryRun {
		sales.text += tx.locking("FOR UPDATE")
	}
	// Two claims of one reference for different sales would otherwise both stand, since neither sees the other.
	if !c.dryRun && c.SaleID == "" && c.buyer != "" && tx.dialect.rowLocks {
		locks = append(locks, statement{
			text: "INSERT INTO flashgate_meta (name, value) VALUES (?, '') " + tx.dialect.lockDuplicate,
			args: []any{fmt.Sprint("reference_lock_", crc32.ChecksumIEEE([]byte(c.Reference))%referenceLocks)},
		})
	}
	return append(locks, into(&c.sales, scanSale, sales))
}

// bySale hands visit each locked sale that has any of the orders, with those.
func (c *checkout) bySale(orders []Order, visit func(*Sale, []Order) error) error {
	for i := range c.sales {
		its := ofSale(c.sales[i].ID, orders)
		if len(its) == 0 {
			continue
		}
		if err := visit(&c.sales[i], its); err != nil {
			return err
		}
	}
	return nil
}

func ofSale(saleID string, orders []Order) []Order {
	return slices.DeleteFunc(slices.Clone(orders), func(o Order) bool { return o.SaleID != saleID })
}
