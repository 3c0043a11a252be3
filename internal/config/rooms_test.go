package config

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"flashgate/room"
	"flashgate/rules"
)

const withSecret = gatewayOnly + "secret: 0123456789abcdef0123456789abcdef\n"

const everyRoomKey = withSecret + `timezone: Asia/Shanghai
buyer: {guest: true}
rooms:
  - id: drop
    title: Spring drop
    capacity: 200
    rate: 300/1m
    idle: 4m
    stay: 20m
    grace: 80s
    starts_at: 2026-11-11 09:30
    draw_at: 2026-11-11 10:00
    ends_at: 2026-11-11 12:00
    one_place_per: buyer
    rate_per_ip: 40/10m
    draw_per_ip: 25
    challenge: {provider: turnstile, site_key: "…", secret: "${TURNSTILE_SECRET}"}
    leave: {path: /checkout/order-received/**}
    stock: {path: /wp-json/wc/store/v1/products/10, field: is_in_stock, sold_out: false}
    on_outage: allow
rules:
  - name: whole-shop
    room: drop
    unless:
      - {path: [/wc-api/**, /checkout/order-pay/**, /checkout/order-received/**]}
      - {where: {query:wc-api: {present: true}}}
sales:
  - id: sneaker
    title: Sneaker
    price: "199.00"
    currency: CNY
    stock: 200
    starts_at: 2026-11-11 10:00
    ends_at: 2026-11-11 12:00
    room: {stay: 2m}
`

func TestEveryKeyOfARoom(t *testing.T) {
	t.Setenv("TURNSTILE_SECRET", hidden)
	c := parsed(t, everyRoomKey)
	at := func(hour, minute int) time.Time { return time.Date(2026, 11, 11, hour, minute, 0, 0, time.UTC) }
	verify, script := room.Turnstile.URLs()
	wantEqual(t, c.Rooms, []room.Settings{{
		ID: "drop", Title: "Spring drop", StartsAt: at(1, 30), DrawAt: at(2, 0), EndsAt: at(4, 0),
		ByBuyer: true, Idle: 4 * time.Minute, AllowsOnOutage: true,
		Terms: room.Terms{
			Capacity: 200, Rate: rules.Rate{Count: 300, Per: time.Minute}, Stay: 20 * time.Minute, Grace: 80 * time.Second,
			RatePerIP: rules.Rate{Count: 40, Per: 10 * time.Minute}, DrawPerIP: 25,
			Challenge: room.Challenge{Provider: room.Turnstile, SiteKey: "…", Secret: hidden, VerifyURL: verify, ScriptURL: script},
		},
		Leave: &rules.Match{Paths: []rules.Pattern{must(rules.ParsePattern("/checkout/order-received/**"))}},
		Stock: room.Stock{Path: "/wp-json/wc/store/v1/products/10", Field: "is_in_stock", SoldOut: "false"},
	}})
	wantEqual(t, fmt.Sprint(c.Rules[0].Action, " ", c.Rules[0].Room, " ", len(c.Rules[0].Unless)), "room drop 2")
	wantEqual(t, validateBySchema(must(jsonschema.NewCompiler().Compile(schemaPath)), []byte(everyRoomKey)), nil)
}

func TestARoomsBoundsCanBeOff(t *testing.T) {
	const text = withSecret + "rooms: [{id: a, capacity: 1, rate: off, stay: off, rate_per_ip: off, draw_per_ip: off}]"
	for _, spelling := range []string{"off", "Off", `"OFF"`} {
		wantEqual(t, parsed(t, strings.ReplaceAll(text, "off", spelling)).Rooms[0].Terms, room.Terms{Capacity: 1, Grace: 90 * time.Second})
	}
	wantEqual(t, validateBySchema(must(jsonschema.NewCompiler().Compile(schemaPath)), []byte(text)), nil)
}

func TestASalesRoomIsASwitchOrASection(t *testing.T) {
	schema := must(jsonschema.NewCompiler().Compile(schemaPath))
	defaults := &room.Terms{Stay: 2 * time.Minute, Grace: 90 * time.Second, RatePerIP: rules.Rate{Count: 300, Per: 10 * time.Minute}, DrawPerIP: 20}
	for value, want := range map[string]*room.Terms{`true`: defaults, `"yes"`: defaults, `{}`: defaults, `{"stay": "2m"}`: defaults, `false`: nil} {
		file := cleanFile + "    room: " + value + "\n"
		wantEqual(t, parsed(t, file).Sales[0].Room, want)
		wantEqual(t, validateBySchema(schema, []byte(file)), nil)
		sent := must(ParseSale("a", []byte(strings.Replace(saleJSON, `"sku": null`, `"room": `+value, 1)), parsed(t, file).Timezone, Buyer{Guest: true}))
		wantEqual(t, sent.Room, want)
	}
}

func TestTheFilesKeysWinInASalesRoomThatIsStored(t *testing.T) {
	with := func(value string) *Config { return parsed(t, cleanFile+"    room: "+value+"\n") }
	stored, storedWithout := with("{capacity: 5}").Sales[0], with("false").Sales[0]
	wantEqual(t, with("{capacity: 7}").SaleRoom(&stored).Capacity, 7)
	wantEqual(t, with("false").SaleRoom(&stored).Capacity, 5)
	wantEqual(t, with("true").SaleRoom(&storedWithout), nil)
}

func TestTooManyRooms(t *testing.T) {
	var text strings.Builder
	text.WriteString(withSecret + "rooms:\n")
	for i := range room.MaxRooms {
		fmt.Fprintf(&text, "  - {id: r%d, capacity: 1}\n", i)
	}
	parsed(t, text.String())
	_, err := Parse("shop.yaml", []byte(text.String()+"  - {id: last, capacity: 1}\n"))
	wantMistake(t, err, "more than 100 rooms")
}

func TestRoomsReloadButSellingDoesNot(t *testing.T) {
	const rooms = withSecret + "rooms: [{id: a, capacity: 1}]\n"
	alone, selling := parsed(t, rooms), parsed(t, rooms+"buyer: {guest: true}\n")
	wantEqual(t, []bool{alone.Selling(), selling.Selling()}, []bool{false, true})
	wantEqual(t, alone.NeedsRestart(selling), []string{"buyer"})
	wantEqual(t, selling.NeedsRestart(alone), []string{"buyer"})
	wantEqual(t, alone.NeedsRestart(parsed(t, withSecret+"rooms: []\n")), nil)
}

func TestADrawThatWasHeldCannotMove(t *testing.T) {
	drawing := func(keys string) *Config { return parsed(t, withSecret+"rooms: [{capacity: 1, "+keys+"}]") }
	running := drawing("id: a, draw_at: 2030-01-01 10:00Z")
	draw := running.Rooms[0].DrawAt
	for keys, moves := range map[string]bool{
		"id: a, draw_at: 2030-01-01 11:00Z": true, "id: a": true,
		"id: a, draw_at: 2030-01-01 11:00+01:00": false, "id: b, draw_at: 2030-01-01 11:00Z": false,
	} {
		wantEqual(t, running.CheckDraws(drawing(keys), draw.Add(-time.Second)), nil)
		wantEqual(t, running.CheckDraws(drawing(keys), draw) != nil, moves)
	}
}

func wantWarning(t *testing.T, text, want string) {
	t.Helper()
	got := parsed(t, text).Warnings(time.Date(2030, 1, 1, 10, 0, 0, 0, time.UTC))
	if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0], want)) {
		t.Errorf("%s\ngot %q, want %q", text, got, want)
	}
}

func TestRoomWarnings(t *testing.T) {
	for keys, want := range map[string]string{
		"ends_at: 2030-01-01 09:00Z":                               "room a has already ended",
		"draw_at: 2030-01-02 10:00Z":                               "lets nobody in from now until its draw",
		"draw_at: 2030-01-01 10:30Z":                               "",
		"draw_at: 2030-01-02 10:00Z, starts_at: 2030-01-02 09:00Z": "",
	} {
		wantWarning(t, withSecret+"rules: [{name: r, room: a}]\nrooms: [{id: a, capacity: 1, "+keys+"}]", want)
	}
	wantWarning(t, withSecret+"rooms: [{id: a, capacity: 1}]", "no rule names room a")
}

func TestASignInPageBehindARoomForBuyersIsWarnedOf(t *testing.T) {
	const waits = "add `unless: {path: /login}`"
	for _, c := range []struct{ login, rules, want string }{
		{"/login?next={return}", "{name: r, room: buyers}", waits},
		{"/login", "{name: r, room: browsers}", ""},
		{"/login", "{name: r, room: buyers, unless: {path: /login/**}}", ""},
		{"/login", "{name: r, room: buyers, match: {path: /checkout/**}}", ""},
		{"/login", "{name: r, room: buyers}, {name: open, action: allow, match: {path: /login}}", ""},
		{"/login", "{name: r, room: buyers}, {name: office, action: allow, match: {ip: 203.0.113.0/24}}", waits},
		{"https://id.example/login", "{name: r, room: buyers}", ""},
		{"https://WWW.shop.example/login", `{name: r, room: buyers, match: {host: "*.shop.example"}}`, waits},
	} {
		wantWarning(t, withSecret+fmt.Sprintf(`redis: {url: "redis://127.0.0.1"}
buyer: {jwt: {secret: s}, login_url: %q}
rooms: [{id: buyers, capacity: 1, one_place_per: buyer}, {id: browsers, capacity: 1}]
rules: [%s, {name: a, room: buyers, match: {path: /a}}, {name: b, room: browsers, match: {path: /b}}]`, c.login, c.rules), c.want)
	}
}

func TestOnlySignedInBuyersGetTheLargerShareOfAnAddress(t *testing.T) {
	const signedIn, guests = "buyer: {lookup: {path: /me, field: id}}\n", "buyer: {guest: true}\n"
	for text, want := range map[string]string{
		signedIn + "rooms: [{id: a, capacity: 1, one_place_per: buyer}]": "1000/10m 300",
		signedIn + "rooms: [{id: a, capacity: 1}]":                       "300/10m 20",
		guests + "rooms: [{id: a, capacity: 1, one_place_per: buyer}]":   "300/10m 20",
	} {
		terms := parsed(t, withSecret+text).Rooms[0].Terms
		wantEqual(t, fmt.Sprint(terms.RatePerIP, " ", terms.DrawPerIP), want)
	}
}
