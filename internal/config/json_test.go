package config

import (
	"strings"
	"testing"
	"time"
)

const saleJSON = `{"title": "\u9650\u91cf sneaker", "price": 199.00, "currency": "CNY", "stock": 1000, "sku": null,
	"rate_per_ip": "100\/s", "starts_at": "2030-11-11 10:00", "ends_at": "2030-11-11T04:00:00.000Z"}`

func TestParseSale(t *testing.T) {
	zone := must(time.LoadLocation("Asia/Shanghai"))
	terms, err := ParseSale("0101", []byte(saleJSON), zone, Buyer{})
	wantEqual(t, err, nil)
	wantEqual(t, terms, cleanTerms())

	t.Setenv("JWT_SECRET", hidden)
	body := strings.Replace(saleJSON, `"sku": null`, `"id": "0101", "rehearsal": true, "sku": "${JWT_SECRET} \ud83d\udc5f"`, 1)
	terms, err = ParseSale("0101", []byte(body), zone, Buyer{})
	want := cleanTerms()
	want.Rehearsal, want.SKU = true, "${JWT_SECRET} 👟"
	wantEqual(t, err, nil)
	wantEqual(t, terms, want)
}

func TestParseSaleRefuses(t *testing.T) {
	with := func(field string) string { return strings.Replace(saleJSON, `"sku": null`, field, 1) }
	for body, want := range map[string]string{
		``:                       "not JSON",
		`title: x`:               "not JSON",
		saleJSON + `{}`:          "not JSON",
		`[]`:                     "must be a JSON object",
		"\"\xff\"":               "UTF-8",
		`{}`:                     "title is missing",
		saleJSON:                 "in no time zone",
		with(`"id": "other"`):    `but the path says "0101"`,
		with(`"stock": 5`):       "stock is given twice",
		with(`"per_buyer": 1.5`): "not a whole number",
		with(`"per_buyr": 2`):    "did you mean per_buyer?",
		with(`"x-note": 2`):      "unknown key",
		with(`"sku": "a\u0000"`): "control character",
		with(`"sku": ` + strings.Repeat("[", 99) + strings.Repeat("]", 99)): "must be a single value",
	} {
		_, err := ParseSale("0101", []byte(body), nil, Buyer{})
		wantMistake(t, err, want)
	}
	_, err := ParseSale("a{b}", []byte(saleJSON), time.UTC, Buyer{})
	wantMistake(t, err, idRule)
}
