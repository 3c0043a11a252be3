package admin

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// item is one line of a cart or a refund. Its sku is empty, or its quantity 0, if no sale could have that.
type item struct {
	sku      string
	quantity int64
	guarded  bool
}

func (c *call) readClaim() (sale.Claim, error) {
	claim := sale.Claim{Buyer: identifier(c.fields["buyer_id"]), Units: map[string]int64{}, Others: map[string]int64{}}
	wholeCart := c.saleID == ""
	if !sale.RealBuyer(claim.Buyer) && (!wholeCart || !isBlank(c.fields["buyer_id"])) {
		return claim, reply.New(reply.BadRequest, "buyer_id must be the shop's id for the buyer: "+idText+".")
	}
	if claim.Replaces = identifier(c.fields["replaces"]); !isBlank(c.fields["replaces"]) && !sale.ValidReference(claim.Replaces) {
		return claim, reply.New(reply.BadRequest, "replaces must be another reference: "+idText+".")
	}
	if claim.DryRun = c.fields["dry_run"].Type == gjson.True; !isFlag(c.fields["dry_run"]) {
		return claim, reply.New(reply.BadRequest, "dry_run must be true or false, without quotes.")
	}
	var err error
	if claim.Marks, err = readMarks(c.fields["marks"]); err != nil {
		return claim, err
	}
	items, err := readItems(c.fields["items"], wholeCart)
	// A cart can have one product on two lines.
	for _, line := range items {
		switch {
		case line.guarded:
			claim.Units[line.sku] += line.quantity
		case line.sku == "":
		case line.quantity == 0:
			claim.Uncounted = append(claim.Uncounted, line.sku)
		default:
			claim.Others[line.sku] += line.quantity
		}
	}
	return claim, err
}

// readMarks tells a field that is left out, which is nil, from an empty list.
func readMarks(list gjson.Result) ([]string, error) {
	if list.Type == gjson.Null {
		return nil, nil
	} else if !list.IsArray() || list.Get("#").Int() > sale.MaxMarks {
		return nil, reply.Newf(reply.BadRequest, `marks must list up to %d strings, as in ["5f1c0e7a", "9b3d4c28"].`, sale.MaxMarks)
	}
	marks := []string{}
	for i, given := range list.Array() {
		// An empty mark would make one household of all who left a field blank.
		if marks = append(marks, given.Str); !sale.ValidMark(given.Str) {
			return nil, reply.Newf(reply.BadRequest, "marks[%d] must be a string of %s. Send no mark for an empty field.", i, idText)
		}
	}
	slices.Sort(marks)
	return slices.Compact(marks), nil
}

func (c *call) readRefund() (sale.Refund, error) {
	refund := sale.Refund{ID: identifier(c.fields["id"]), Units: map[string]int64{}}
	if !sale.ValidReference(refund.ID) {
		return refund, reply.New(reply.BadRequest, "id must be the shop's id for this refund: "+idText+".")
	}
	items, err := readItems(c.fields["items"], true)
	for _, line := range items {
		if line.quantity == 0 {
			refund.Uncounted = append(refund.Uncounted, line.sku)
		} else {
			refund.Units[line.sku] += line.quantity
		}
	}
	return refund, err
}

// readItems lets a whole cart have any lines, or none. Elsewhere each line counts as guarded.
func readItems(list gjson.Result, wholeCart bool) (items []item, _ error) {
	least := 1
	if wholeCart {
		least = 0
	}
	if count := int(list.Get("#").Int()); !list.IsArray() || count < least || count > sale.MaxClaimItems {
		return nil, reply.Newf(reply.BadRequest, `items must list %d to %d items, as in [{"sku": "SNK-42", "quantity": 1}].`, least, sale.MaxClaimItems)
	}
	for i, given := range list.Array() {
		fields, err := readFields([]byte(given.Raw), []string{"sku", "quantity", "guarded"})
		if err != nil {
			return nil, reply.Newf(reply.BadRequest, "items[%d] must be an object with sku, quantity and perhaps guarded, each once, and no other field.", i)
		}
		line := item{sku: skuOf(fields["sku"]), quantity: quantityOf(fields["quantity"]), guarded: !wholeCart || fields["guarded"].Type == gjson.True}
		switch {
		case !isFlag(fields["guarded"]):
			return nil, reply.Newf(reply.BadRequest, "items[%d].guarded must be true or false, without quotes.", i)
		case line.guarded && line.sku == "":
			return nil, reply.Newf(reply.BadRequest, "items[%d].sku must be text of 1 to %d characters.", i, sale.MaxTextLength)
		case line.guarded && line.quantity == 0:
			return nil, reply.Newf(reply.BadRequest, "items[%d].quantity must be a whole number from 1 to %d.", i, sale.MaxPerBuyer)
		}
		items = append(items, line)
	}
	return items, nil
}

// skuOf trims as a sale's own SKU was trimmed, or a stray space in the shop would leave the line unguarded.
func skuOf(field gjson.Result) string {
	sku := strings.TrimSpace(identifier(field))
	if !utf8.ValidString(sku) || utf8.RuneCountInString(sku) > sale.MaxTextLength || strings.ContainsFunc(sku, unicode.IsControl) {
		return ""
	}
	return sku
}

// quantityOf takes 2.000 for 2, since shops that sell by weight keep all quantities as decimals.
func quantityOf(field gjson.Result) int64 {
	whole, fraction, _ := strings.Cut(identifier(field), ".")
	quantity, err := strconv.ParseInt(whole, 10, 64)
	if err != nil || strings.Trim(fraction, "0") != "" || quantity < 1 || quantity > sale.MaxPerBuyer {
		return 0
	}
	return quantity
}

// identifier takes a number as its digits, since many shops number their customers and orders.
func identifier(field gjson.Result) string {
	if field.Type == gjson.Number {
		return field.Raw
	}
	return field.Str
}

func isBlank(field gjson.Result) bool { return field.Type == gjson.Null || field.Raw == `""` }

func isFlag(field gjson.Result) bool { return field.Type == gjson.Null || field.IsBool() }
