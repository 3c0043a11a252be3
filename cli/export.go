package cli

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"

	"flashgate/admin/client"
)

var exportColumns = []string{
	"id", "sale_id", "variant", "sku", "title", "buyer_id", "quantity", "unit_price", "total", "currency", "state",
	"created_at", "updated_at", "pay_by", "parked",
}

func addExport(group *adminGroup) {
	var state *string
	var bom *bool
	command := group.add("export SALE", "Write all stored orders as CSV, or with --json as one object to a line", func(ctx context.Context, c *adminCall) error {
		return exportOrders(ctx, c, *state, *bom)
	})
	state = stateFlag(command)
	bom = command.Flags().Bool("bom", false, "start the CSV with the byte order mark that Excel needs to read it as UTF-8")
}

func exportOrders(ctx context.Context, c *adminCall, state string, bom bool) error {
	exported, err := c.Sale(ctx, c.args[0])
	if err != nil {
		return err
	}
	written, begun := 0, false
	err = c.EachPage(ctx, exported.ID, state, func(orders []client.Order) (err error) {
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
		if _, err := io.WriteString(out, "\ufeff"); err != nil {
			return err
		}
	}
	var rows [][]string
	if first {
		rows = append(rows, exportColumns)
	}
	for _, o := range orders {
		payBy := ""
		if o.PayBy != nil {
			payBy = exportTime(*o.PayBy)
		}
		row := []string{
			o.ID, o.SaleID, o.Variant, o.SKU, o.Title, o.BuyerID, digits(o.Quantity), o.UnitPrice, o.Total, o.Currency, string(o.State),
			exportTime(o.CreatedAt), exportTime(o.UpdatedAt), payBy, strconv.FormatBool(o.Parked),
		}
		for i, cell := range row {
			row[i] = inertCell(cell)
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(out).WriteAll(rows)
}

func exportTime(moment time.Time) string { return moment.UTC().Format("2006-01-02T15:04:05.000Z") }

// formulaStart also looks inside a cell, since spreadsheets in many countries split CSV at semicolons.
var formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([\pZ\p{Cf}"]*[-=+@－＝＋＠])`)

// inertCell puts an apostrophe wherever a spreadsheet could see a formula begin.
func inertCell(text string) string { return formulaStart.ReplaceAllString(text, "$1'$2") }
