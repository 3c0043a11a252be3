package cli

import (
	"context"
	"fmt"
	"io"

	"flashgate/admin/client"
)

func addExport(group *adminGroup) {
	var filter *client.Query
	var bom *bool
	command := group.add("export SALE", "Write all stored orders as CSV, or with --json as one object to a line", func(ctx context.Context, c *adminCall) error {
		return exportOrders(ctx, c, *filter, *bom)
	})
	filter = filterFlags(command)
	bom = command.Flags().Bool("bom", false, "start the CSV with the byte order mark that Excel needs to read it as UTF-8")
}

func exportOrders(ctx context.Context, c *adminCall, filter client.Query, bom bool) error {
	exported, err := c.Sale(ctx, c.args[0])
	if err != nil {
		return err
	}
	written, begun := 0, false
	err = c.EachPage(ctx, exported.ID, filter, func(orders []client.Order) (err error) {
		if c.json {
			err = writeLines(c.out, orders)
		} else {
			err = writeCSV(c.out, orders, !begun, bom)
		}
		if begun = true; err == nil {
			written += len(orders)
		}
		return err
	})
	switch {
	case err != nil && begun:
		fmt.Fprintf(c.errOut, "The export is incomplete: it broke off after %d orders.\n", written)
	case err == nil && (exported.Backlog == nil || *exported.Backlog > 0):
		fmt.Fprintf(c.errOut, "warning: the backlog was %s, and orders in it may be missing from this export\n", backlogOf(&exported))
	}
	return err
}

func writeLines(out io.Writer, orders []client.Order) error {
	for _, order := range orders {
		if err := writeJSON(out, order, ""); err != nil {
			return err
		}
	}
	return nil
}

func writeCSV(out io.Writer, orders []client.Order, first, bom bool) error {
	if first && bom {
		if _, err := io.WriteString(out, client.ByteOrderMark); err != nil {
			return err
		}
	}
	if first {
		if _, err := io.WriteString(out, client.CSVHeader); err != nil {
			return err
		}
	}
	return client.WriteCSV(out, orders)
}
