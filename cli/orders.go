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
	addCancel(group)
	addRetry(group)
	return group.Command
}

func addCancel(group *adminGroup) {
	var parked *bool
	command := group.add("cancel SALE ORDER", "Cancel an order and put its units back on sale", func(ctx context.Context, c *adminCall) error {
		if !*parked {
			return c.changedOrder(c.Cancel(ctx, c.args[0], c.args[1]))
		}
		done, err := c.CancelParked(ctx, c.args[0])
		return show(c, done, err, func(done client.Cancelled) {
			fmt.Fprintf(c.out, "Parked orders cancelled: %d. Left alone, since they are paid or closed: %d.\n", done.Cancelled, done.Left)
		})
	})
	parked = inPlaceOfOrder(command, "parked", "in place of ORDER: all parked orders that the shop never took")
}

func addRetry(group *adminGroup) {
	var all *bool
	command := group.add("retry SALE ORDER", "Send a parked order to the shop's webhook again", func(ctx context.Context, c *adminCall) error {
		if *all {
			done, err := c.RetryParked(ctx, c.args[0])
			return show(c, done, err, func(done client.Retried) { fmt.Fprintf(c.out, "Parked orders being sent again: %d.\n", done.Retried) })
		}
		order, err := c.Retry(ctx, c.args[0], c.args[1])
		return show(c, order, err, func(order client.Order) {
			fmt.Fprintf(c.out, "Order %s is %s. Any event of it that the shop has not accepted is being sent again.\n", order.ID, order.State)
		})
	})
	all = inPlaceOfOrder(command, "all", "in place of ORDER: all parked orders")
}

// inPlaceOfOrder adds a flag with which the command takes the sale alone.
func inPlaceOfOrder(command *cobra.Command, name, usage string) *bool {
	given, withOrder := command.Flags().Bool(name, false, usage), command.Args
	command.Args = func(command *cobra.Command, args []string) error {
		if !*given {
			return withOrder(command, args)
		}
		if len(args) != 1 {
			return fmt.Errorf("with --%s, name the sale and no order: %s SALE --%[1]s", name, command.CommandPath())
		}
		return nil
	}
	return given
}

func filterFlags(command *cobra.Command) *client.Query {
	query, flags := new(client.Query), command.Flags()
	flags.StringVar(&query.State, "state", "", "only orders in this `STATE`: queued, confirmed, paid, failed, expired, cancelled, parked or claimed")
	flags.StringVar(&query.Buyer, "buyer", "", "only the orders of the buyer with this `ID`")
	flags.StringVar(&query.ID, "id", "", "only orders whose id starts with `TEXT`, which may be as the shopper's page shows it")
	flags.StringVar(&query.Reference, "reference", "", "only the orders that the shop has claimed under this order `NUMBER`")
	flags.BoolVar(&query.NewestFirst, "newest", false, "newest first")
	return query
}

func addOrderList(group *adminGroup) {
	var query *client.Query
	var limit *int64
	command := group.add("list SALE", "List a page of stored orders, oldest first", func(ctx context.Context, c *adminCall) error {
		query.Limit = int(*limit)
		page, err := c.Orders(ctx, c.args[0], *query)
		return show(c, page, err, c.describeOrders)
	})
	query = filterFlags(command)
	command.Flags().StringVar(&query.After, "after", "", "the `CURSOR` that the previous page ended with")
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
		if order.Reference != "" {
			state += ", as " + order.Reference
		}
		if order.Refunded > 0 {
			state += ", " + digits(order.Refunded) + " refunded"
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
