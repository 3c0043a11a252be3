package line

import (
	"context"

	"flashgate/internal/stock"
	"flashgate/room"
)

const ordersPage = 1000

// endSpent ends the passes of a sale that were given back although they have made their order. A purchase just before a loss
// leaves such a one, since no gateway has heard of its end. The sale knows the order once it has been recovered.
func (l *Line) endSpent(ctx context.Context) error {
	settings := l.Settings()
	l.mu.Lock()
	from, passes := l.view, map[room.Holder]passRecord{}
	if !settings.OfSale || from.era == from.epoch || l.sweptIn == from.era || l.mirror.applied < from.logged {
		l.mu.Unlock()
		return nil
	}
	for _, p := range l.mirror.passes {
		if p.collected {
			passes[p.holder] = p.passRecord
		}
	}
	l.mu.Unlock()
	if len(passes) > 0 {
		sold := stock.New(l.conn).Sale(settings.ID)
		stamp, _, err := sold.Check(ctx)
		if err != nil || !stamp.Selling() {
			return err
		}
		spent, err := findSpent(ctx, sold, stamp.Won, passes, settings.Stay.Milliseconds())
		for i := 0; err == nil && i < len(spent); i++ {
			_, err = l.call("room_restore", l.scripts.leave, appendNumbers(nil, from.epoch, spent[i].number, spent[i].id))
		}
		if err != nil {
			return err
		}
	}
	l.sweptIn = from.era
	return nil
}

// findSpent reads the orders from the newest on, until they are older than every pass.
func findSpent(ctx context.Context, sold *stock.Sale, orders int64, passes map[room.Holder]passRecord, stayMs int64) (spent []passRecord, _ error) {
	var earliest int64
	for _, p := range passes {
		if earliest == 0 || p.endsAt-stayMs < earliest {
			earliest = p.endsAt - stayMs
		}
	}
	for isRecent := true; isRecent && orders > 0; orders -= ordersPage {
		ids, err := sold.Winners(ctx, max(0, orders-ordersPage), min(orders, ordersPage))
		if err != nil || len(ids) == 0 {
			return spent, err
		}
		records, err := sold.Records(ctx, ids)
		if err != nil {
			return nil, err
		}
		isRecent = false
		for _, record := range records {
			madeAt := record.CreatedAt.UnixMilli()
			if p, found := passes[room.HolderOf([]byte(record.Buyer))]; found && madeAt >= p.endsAt-stayMs {
				spent = append(spent, p)
			}
			isRecent = isRecent || madeAt >= earliest
		}
	}
	return spent, nil
}
