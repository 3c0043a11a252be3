package client

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"time"
)

const (
	// CSVHeader is the line before those of WriteCSV.
	CSVHeader = "id,sale_id,variant,sku,title,buyer_id,quantity,unit_price,total,currency,state,created_at,updated_at,pay_by,parked,reference,refunded\n"
	// ByteOrderMark makes Excel read a file as UTF-8.
	ByteOrderMark = "\ufeff"
)

// WriteCSV writes a line for each order.
func WriteCSV(out io.Writer, orders []Order) error {
	var rows [][]string
	for _, o := range orders {
		payBy := ""
		if o.PayBy != nil {
			payBy = exportTime(*o.PayBy)
		}
		row := []string{
			o.ID, o.SaleID, o.Variant, o.SKU, o.Title, o.BuyerID, strconv.FormatInt(o.Quantity, 10), o.UnitPrice, o.Total, o.Currency, string(o.State),
			exportTime(o.CreatedAt), exportTime(o.UpdatedAt), payBy, strconv.FormatBool(o.Parked), o.Reference, strconv.FormatInt(o.Refunded, 10),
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
