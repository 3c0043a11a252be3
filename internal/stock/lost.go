package stock

import (
	"context"
	"fmt"

	"flashgate/internal/sale"
)

var lostScript = script("lost")

// UnreadableError means that an order waits to be stored, and neither its entry nor its record can be read.
type UnreadableError struct {
	Epoch   int64
	OrderID string
}

func (e UnreadableError) Error() string {
	return fmt.Sprintf("the record of order %.40q in Redis cannot be read", e.OrderID)
}

// Lost looks at the next count orders that should be stored by now, and returns those that are not and have no
// stream entry. It returns them again until they are acknowledged. Like Take, it waits for the replicas.
func (s *Sale) Lost(ctx context.Context, count int64) (lost Batch, more bool, err error) {
	result, err := s.run(ctx, replicated, lostScript, group, count)
	if err != nil {
		return lost, false, err
	}
	values, err := result.Slice()
	if err != nil {
		return lost, false, err
	}
	lost.Epoch, more = number(values[0]), number(values[1]) == 1
	for found := values[2:]; len(found) >= 3; found = found[3:] {
		record, err := parseRecord(text(found[1]), text(found[2]))
		if err != nil {
			return Batch{}, false, UnreadableError{Epoch: lost.Epoch, OrderID: text(found[1])}
		}
		lost.HighestNumber, lost.Orders = number(found[0]), append(lost.Orders, record.Order)
	}
	return lost, more, nil
}

// Unchecked reports whether Lost has orders to look at, or will have once the stream is drained.
func Unchecked(stamp sale.Stamp) bool {
	return stamp.Selling() && stamp.Checked < stamp.Won
}
