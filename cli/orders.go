package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"flashgate/admin/client"
)

func ordersCommand() *cobra.Command {
	group := newAdminGroup("orders", "List, export or change a sale's orders, through the admin API")
	addOrderList(group)
	addExport(group)
	group.add("paid SALE ORDER", "Mark an order paid", func(ctx context.Context, c *adminCall) error {
		return c.changedOrder(c.Paid(ctx, c.args[0], c.args[1]))
	})
	group.add("cancel SALE ORDER", "Cancel an order and put its units back on sale", func(ctx context.Context, c *adminCall) error {
		return c.changedOrder(c.Cancel(ctx, c.args[0], c.args[1]))
	})
	group.add("retry SALE ORDER", "Send a parked order to the shop's webhook again", func(ctx context.Context, c *adminCall) error {
		order, err := c.Retry(ctx, c.args[0], c.args[1])
		return show(c, order, err, func(order client.Order) {
			fmt.Fprintf(c.out, "Order %s is %s. Any event of it that the shop has not accepted is being sent again.\n", order.ID, order.State)
		})
	})
	return group.Command
}

func stateFlag(command *cobra.Command) *string {
	return command.Flags().String("state", "", "only orders in this `STATE`: queued, confirmed, paid, failed, expired, cancelled or parked")
}

func addOrderList(group *adminGroup) {
	var state, after *string
	var limit *int64
	command := group.add("list SALE", "List a page of stored orders, oldest first", func(ctx context.Context, c *adminCall) error {
		page, err := c.Orders(ctx, c.args[0], client.Query{State: *state, After: *after, Limit: int(*limit)})
		return show(c, page, err, c.describeOrders)
	})
	state = stateFlag(command)
	after = command.Flags().String("after", "", "the `CURSOR` that the previous page ended with")
	limit = wholeFlag(command, "limit", whole{client.DefaultLimit, 1, client.MaxOrders}, "orders on a page")
}

func (c *adminCall) describeOrders(page client.Orders) {
	if len(page.Orders) == 0 {
		fmt.Fprintln(c.out, "There are no such orders.")
		return
	}
	var rows table
	rows.add("ORDER", "STATE", "VARIANT", "UNITS", "TOTAL", "CREATED", "BUYER", "PROBLEM")
	for _, order := range page.Orders {
		state := string(order.State)
		if order.Parked {
			state += ", parked"
		}
		rows.add(order.ID, state, cmp.Or(order.Variant, "-"), digits(order.Quantity), order.Total+" "+order.Currency,
			inZone(order.CreatedAt, c.zone), order.BuyerID, cmp.Or(order.LastError, order.Failure))
	}
	rows.write(c.out)
	if page.Next != "" {
		fmt.Fprintf(c.out, "\nThere are more: add --after %s, or use `flashgate orders export`.\n", page.Next)
	}
}

func (c *adminCall) changedOrder(changed client.Order, err error) error {
	return show(c, changed, err, func(order client.Order) { fmt.Fprintf(c.out, "Order %s is %s.\n", order.ID, order.State) })
}
