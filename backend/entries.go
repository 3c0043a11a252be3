package backend

import (
	"flashgate/internal/raffle"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

var entryRefusals = [...]*reply.Problem{
	stock.NoEntry:        sale.RefuseNoEntry,
	stock.EntriesNotOpen: sale.RefuseEntriesNotOpen,
	stock.EntriesClosed:  sale.RefuseEntriesClosed,
	stock.RaffleFull:     sale.RefuseRaffleFull,
	stock.EntryPastLimit: sale.RefuseEntryPastLimit,
	stock.EntriesBusy:    sale.RefuseEntryUnknown,
	stock.EntryFound:     nil,
}

// Entry gives a buyer's entry a wish, unless that is nil, and shows the entry as it then stands.
func (b *Backend) Entry(saleID, buyer string, wish *raffle.Wish) (raffle.Receipt, *reply.Problem) {
	inRedis, request := b.stock.Sale(saleID), stock.EntryRequest{Buyer: buyer, Wish: wish}
	if err := inRedis.Entry(&request); err != nil {
		_ = b.refuseFor(saleID, err) // for its log line
		return raffle.Receipt{}, sale.RefuseEntryUnknown
	}
	if problem := entryRefusals[request.Outcome]; problem != nil {
		return raffle.Receipt{}, problem
	}
	if request.Entry.Quantity == 0 || request.Entry.Buyer != buyer {
		return raffle.Receipt{}, sale.RefuseNoEntry // it is withdrawn, or erased
	}
	var order *sale.Receipt
	if request.Phase != sale.Entering {
		id, _ := sale.ParseOrderID(request.Entry.OrderID)
		found, err := inRedis.FindOrder(id)
		if err != nil {
			return raffle.Receipt{}, b.refuseFor(saleID, err)
		} else if len(found) > 0 {
			order = &found[0]
		}
	}
	return request.Entry.Receipt(saleID, request.Phase, order), nil
}
