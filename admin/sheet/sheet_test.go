package sheet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"flashgate/admin/draft"
)

// bodies reads a file that must have no mistake, and gives a line for each sale.
func bodies(t *testing.T, file string, options Options) string {
	t.Helper()
	s := Read([]byte(file), options)
	var lines []string
	for _, sale := range s.Sales {
		lines = append(lines, sale.ID+" "+string(s.Over(sale, draft.Draft{}).JSON()))
	}
	if len(s.Mistakes) > 0 {
		t.Errorf("%q has the mistakes %v", file, s.Mistakes)
	}
	return strings.Join(lines, "\n")
}

const plain = `id,title,price,currency,starts_at,variant,stock,room
kettle,"Kettle, 12"" grün",1299.50,EUR,2036-12-31 10:00,,1500,false
shoe,Shoe,19.90,EUR,2036-02-01 22:00,42,70,true
shoe,,,,,43,30,
`

func TestEveryWayOfSavingGivesTheSameSales(t *testing.T) {
	t.Parallel()
	want := `kettle {"currency":"EUR","price":"1299.50","room":"false","starts_at":"2036-12-31 10:00","stock":"1500","title":"Kettle, 12\" grün"}
shoe {"currency":"EUR","price":"19.90","room":"true","starts_at":"2036-02-01 22:00","title":"Shoe","variants":[{"id":"42","stock":"70"},{"id":"43","stock":"30"}]}`
	tabs := "id\ttitle\tprice\tcurrency\tstarts_at\tvariant\tstock\troom\r\n" +
		"kettle\tKettle, 12\" grün\t1 299,50 €\tEUR\t31/12/2036 10:00\t\t1\u202f500\tFAUX\r\n" +
		"shoe\tShoe\t19,90 €\tEUR\t01/02/2036 22:00\t42\t70\tVRAI\r\n\t\t\t\t\t43\t30\t\r\n"
	inUTF16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(tabs)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, file := range map[string]string{
		"plain":                 plain,
		"byte order mark, CRLF": "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR alone":              strings.ReplaceAll(plain, "\n", "\r"),
		"tabs":                  tabs,
		"UTF-16 LE":             inUTF16(unicode.LittleEndian),
		"UTF-16 BE":             inUTF16(unicode.BigEndian),
		"two files joined":      strings.Replace(plain, "shoe,", strings.SplitAfter(plain, "\n")[0]+"shoe,", 1),
		"German": `sep=;
Aktionen, Winter;;;;;;;;;

;ID;Title;Price;Currency;Starts At;Variant;STOCK;Room;# Notiz
;kettle;"Kettle, 12"" grün";1.299,50 €;EUR;31.12.2036 10:00;;1.500;FALSCH;"zwei
Zeilen"
;;;;;;;;;
;shoe;Shoe;19,9;EUR;01.02.36 22:00;42;70;WAHR;
;shoe;Shoe;19,90;eur;01.02.36 22:00;43;30;WAHR;
`,
		"American, with a row for the sale itself": `Sale ID, Title, Price, Currency, starts-at, Variant ID, Variant Stock, Stock, Room
kettle, "Kettle, 12"" grün", "€1,299.50", EUR, 12/31/2036 10:00, , , "1,500", FALSE
shoe, Shoe, EUR 19.9, EUR, 2/1/36 22:00, , , , TRUE
, , , , , ="42", 70.00
shoe, , , , , '43, 30
`,
	} {
		if got := bodies(t, file, Options{}); got != want {
			t.Errorf("%s gave\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestCellsAreRespelt(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		column, cell, currency, want string
		options                      Options
	}{
		{column: "price", cell: "1'299.00", currency: "CHF", want: "1299.00"},
		{column: "price", cell: "Fr. 19.–", currency: "CHF", want: "19"},
		{column: "price", cell: "19,- €", currency: "EUR", want: "19"},
		{column: "price", cell: "US$ .5", currency: "USD", want: "0.50"},
		{column: "price", cell: "R$ 1.234.567,8", currency: "BRL", want: "1234567.80"},
		{column: "price", cell: "₹1,23,456.00", currency: "INR", want: "123456.00"},
		{column: "price", cell: "￥1,980", currency: "JPY", want: "1980"},
		{column: "price", cell: "１９８０円", currency: "JPY", want: "1980"},
		{column: "price", cell: "0,750", currency: "KWD", want: "0.750"},
		{column: "price", cell: "1.234", currency: "KWD", want: "1.234", options: Options{Decimal: Point}},
		{column: "price", cell: "1.234", currency: "EUR", want: "1234", options: Options{Decimal: Comma}},
		{column: "price", cell: "-5,00", currency: "EUR", want: "-5,00"},
		{column: "price", cell: "(5.00)", currency: "EUR", want: "(5.00)"},
		{column: "stock", cell: "1,5", want: "1.5"},
		{column: "stock", cell: "1.000", want: "1", options: Options{Decimal: Point}},
		{column: "sku", cell: "007", want: "007"},
		{column: "title", cell: "'90s 1,5", want: "'90s 1,5"},
		{column: "ends_at", cell: "01/02/2036 10:00", want: "2036-02-01 10:00", options: Options{Dates: DayFirst}},
		{column: "ends_at", cell: "01/02/2036 10:00", want: "2036-01-02 10:00", options: Options{Dates: MonthFirst}},
		{column: "ends_at", cell: "30/12/31 10:00", want: "2030-12-31 10:00", options: Options{Dates: YearFirst}},
		{column: "ends_at", cell: "15/01/27 10:00 p. m.", want: "2027-01-15 10:00 pm"},
		{column: "ends_at", cell: "12/31/2036 10:00\u202fAM", want: "2036-12-31 10:00 AM"},
		{column: "ends_at", cell: "1.2.2036 10.30 Uhr", want: "2036-02-01 10:30"},
		{column: "ends_at", cell: "31-Dec-36 10:00", want: "31-Dec-2036 10:00"},
		{column: "ends_at", cell: "2036年12月31日(水) 午後3時05分", want: "2036年12月31日 下午3时05分"},
		{column: "ends_at", cell: "2036. 12. 31. 오후 3:05", want: "2036-12-31 下午 3:05"},
		{column: "ends_at", cell: "2036-12-31T10:00:00.25+01:00", want: "2036-12-31T10:00:00.25+01:00"},
		{column: "repeat.until", cell: "31.12.2036", want: "2036-12-31"},
		{column: "repeat.at", cell: "10:00:00 AM, 8 pm 21:00", want: `["10:00:00 AM","8 pm","21:00"]`},
		{column: "repeat.every", cell: "mon-fri", want: `["mon-fri"]`},
	} {
		got := bodies(t, fmt.Sprintf("id;currency;%s\na;%s;%s", test.column, test.currency, test.cell), test.options)
		if text := gjson.Get(got[2:], test.column).String(); text != test.want {
			t.Errorf("%s %q became %q; want %q", test.column, test.cell, text, test.want)
		}
	}
}

func TestWhatCouldBeMisreadIsRefusedAtItsCell(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		file, want string
		options    Options
	}{
		{file: "id,Ends At\na,01/02/2036 10:00", want: `2 Ends At: ends_at is "01/02/2036 10:00", which could be 1 February 2036 or 2 January 2036`},
		{file: "id,ends_at\na,13/01/2036 10:00\nb,01/13/2036 10:00\nc,01/02/2036 10:00", want: "4 ends_at: "},
		{file: "id,ends_at\na,31.12.2036 10:00\nb,01/02/2036 10:00", want: "3 ends_at: "},
		{file: "id,ends_at\na,12.31.2036 10:00\nb,31.12.2036 10:00\nc,01.02.2036 10:00", want: "4 ends_at: "},
		{file: "id,ends_at\na,28/01/27 10:00", want: "28 January 2027 or 27 January 2028"},
		{file: "id,ends_at\na,12/31/2036 10:00", want: "no date in the order dmy", options: Options{Dates: DayFirst}},
		{file: "id,ends_at\na,28.11.24 10:00", want: "24 November 2028, or a day that has passed"},
		{file: "id,price,stock\na,5,1\nid,title,price,currency,stock,sku,url\nb,T,5,EUR,1,S,/b", want: "1 : this row is a header, and so is row 3"},
		{file: "id,ends_at\na,49990.5", want: "own number for a date"},
		{file: "id;price\na;1.234", want: `2 price: price is "1.234", which is 1234 with a decimal comma and 1.234 with a decimal point`},
		{file: "id;price\na;19.90\nb;1.234", want: "3 price: "},
		{file: "id;price;stock\na;19,90;5\nb;19.90;1.000", want: "3 stock: "},
		{file: "id;price\na;19.90", want: "no number with a decimal comma", options: Options{Decimal: Comma}},
		{file: "id,price,currency\na,$5,EUR", want: "2 price: price is \"$5\", but the sale's currency is EUR"},
		{file: "id,price,currency\na,5k,EUR", want: "2 price: "},
		{file: "id,price,stock,per_buyer\na,19,90,5,", want: "2 E: this row has 5 cells"},
		{file: "id;sku\na;1,2E+11", want: "2 sku: sku is \"1,2E+11\", a number that the spreadsheet has shortened"},
		{file: "id,title\n1.2E+11,T", want: "2 id: "},
		{file: "id,variant\na,01-Feb", want: "2 variant: "},
		{file: "id,title\na,#REF!", want: "2 title: "},
		{file: "sep=,\nTitle\n\nid,#note,title\na,\"x\n\ny\",T\n\nb,,Gr\xfcn", want: `6 title: title has a character that is not Unicode; save the sheet as "CSV UTF-8"`},
		{file: "i\x00d\x00", want: "0 : the file is not text"},
		{file: "PK\x03\x04\x14\x00", want: "0 : the file is a workbook"},
		{file: "", want: "0 : no row names the columns"},
		{file: "id,title\n", want: "1 : there is no row below"},
		{file: "title,price\nT,5", want: "1 id: the column id is missing"},
		{file: "id,per_buyr\na,2", want: "1 per_buyr: no sale has the key \"per_buyr\"; write per_buyer"},
		{file: "id,price,Price\na,1,2", want: "1 Price: columns B and C are both price"},
		{file: "id,,title\na,x,T", want: "2 B: this column has a value but no header"},
		{file: "a,T,5\nid,title,price\nb,T,5", want: "1 : this row looks like a sale"},
		{file: "id,#note\na,\"open\nb,x", want: "2 : a cell starts with a quote"},
		{file: "id,title\na,T\n,U", want: "3 id: id is missing"},
		{file: "id,title\na,T\na,T", want: `3 id: id is "a", as in row 2`},
		{file: "id,title,variant\na,T,1\n,U,2", want: `3 title: title is "U", but row 2 has "T"`},
		{file: "id,variant,stock\na,,5\na,1,5", want: "2 stock: "},
		{file: "id,variant,stock,variant.stock\na,1,5,6", want: "2 stock: "},
		{file: "id,variant.price\na,5", want: "2 variant.price: "},
		{file: "id,room,room.capacity\na,no,5", want: "2 room.capacity: "},
		{file: "id,raffle,raffle.rate\na,no,5/1s", want: "but raffle is false"},
		{file: "id,raffle\na,maybe", want: "neither true nor false"},
		{file: "id,tiers\na,null", want: "not a JSON list"},
		{file: "id,tiers\na,[{“name”: “all”}]", want: "not a JSON list"},
		{file: "id,title\n" + strings.Repeat("a,T\n", MaxRows+1), want: "50002 : the file has more than 50000 rows"},
	} {
		s := Read([]byte(test.file), test.options)
		for _, sale := range s.Sales {
			s.Over(sale, draft.Draft{})
		}
		if len(s.Mistakes) != 1 || !strings.Contains(fmt.Sprintf("%d %s: %s", s.Mistakes[0].Row, s.Mistakes[0].Column, s.Mistakes[0].Message), test.want) {
			t.Errorf("%.80q has the mistakes %v; want one with %q", test.file, s.Mistakes, test.want)
		}
	}
}

func TestACellThatAnotherHasSettledIsNoted(t *testing.T) {
	t.Parallel()
	notes := Read([]byte("id;price;ends_at\na;1.234;01/02/2036 10:00\nb;5,50;01/13/2036 10:00"), Options{}).Notes
	if got := fmt.Sprint(notes); !strings.Contains(got, "is read as 2 January 2036, since row 3") || !strings.Contains(got, "is read as 1234, since row 3") {
		t.Errorf("the notes are %s", got)
	}
}

func TestAFileChangesOnlyWhatItHasAColumnFor(t *testing.T) {
	t.Parallel()
	stored := draft.Draft{
		Fields:   draft.Fields{"title": "T", "price": "20.00", "per_buyer": "3", "room": "true", "room.capacity": "9", "room.stay": "5m"},
		Variants: []draft.Fields{{"id": "s", "stock": "1", "sku": "S"}, {"id": "m", "stock": "2", "sku": "M", "price": "25.00"}},
	}
	for file, want := range map[string]string{
		"id,price\na,20":                             "[]",
		"id,title,stock\na,U,":                       "[{title T U}]",
		"id,per_buyer,room.capacity\na,,":            "[{per_buyer 3 } {room.capacity 9 }]",
		"id,room\na,":                                "[{room true } {room.capacity 9 } {room.stay 5m }]",
		"id,room,room.capacity\na,,7":                "[{room true } {room.capacity 9 7}]",
		"id,variant,stock\na,s,1\na,m,5":             "[{variants.m.stock 2 5}]",
		"id,variant,price\na,s,20\na,m,20":           "[{variants.m.price 25.00 }]",
		"id,variant,price\na,,20\na,s,\na,m,25":      "[]",
		"id,variant,price\na,s,21\na,m,25":           "[{price 20.00 } {variants.s.price  21}]",
		"id,variant,variant.title\na,s,Small\na,m,":  "[{variants.s.title  Small}]",
		"id,variant\na,m":                            "[{variants s, m m} {variants.s.sku S } {variants.s.stock 1 }]",
		"id,variant,sku,variant.sku\na,s,,S\na,m,,M": "[]",
	} {
		s := Read([]byte(file), Options{})
		if got := fmt.Sprint(draft.Changes(stored, s.Over(s.Sales[0], stored), nil)); got != want || len(s.Mistakes) > 0 {
			t.Errorf("%q changes %s, with the mistakes %v; want %s", file, got, s.Mistakes, want)
		}
	}
	for _, file := range []string{"id,stock\na,5", "id,price\na,15"} {
		s := Read([]byte(file), Options{})
		if s.Over(s.Sales[0], stored); len(s.Mistakes) != 1 {
			t.Errorf("%q, for variants with values of their own, has the mistakes %v", file, s.Mistakes)
		}
	}
}
