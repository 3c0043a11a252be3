package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"flashgate/internal/reply"
	"flashgate/internal/testkit"
	"flashgate/room"
)

// contract sends requests, and holds each request and reply against the OpenAPI file.
type contract struct {
	t         *testing.T
	node      *node
	router    routers.Router
	succeeded map[string]bool // by operation id
}

func (c *contract) call(status int, method, path, body string, headers ...string) answer {
	c.t.Helper()
	address := c.node.Address
	if !strings.HasPrefix(path, "/_flash/") {
		address, headers = c.node.AdminAddress, append(headers, "Authorization", "Bearer "+adminToken)
	}
	if body != "" && !slices.Contains(headers, "Content-Type") {
		headers = append(headers, "Content-Type", "application/json")
	}
	got := send(method, "http://"+address+path, body, headers...)
	if got.Status != status {
		c.t.Fatalf("%s %s got %s; want %d", method, path, got, status)
	}

	request := httptest.NewRequest(method, path, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	route, parameters, err := c.router.FindRoute(request)
	if err != nil {
		c.t.Fatalf("%s %s: %v", method, path, err)
	}
	input := &openapi3filter.RequestValidationInput{
		Request: request, PathParams: parameters, Route: route,
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}
	if status < http.StatusBadRequest {
		c.succeeded[route.Operation.OperationID] = true
		err = openapi3filter.ValidateRequest(c.t.Context(), input)
	}
	if err == nil {
		err = openapi3filter.ValidateResponse(c.t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: input, Status: got.Status, Header: got.Header, Body: io.NopCloser(strings.NewReader(got.Body)),
			Options: &openapi3filter.Options{IncludeResponseStatus: true},
		})
	}
	if err != nil {
		c.t.Errorf("%s %s: %v", method, path, err)
	}
	return got
}

// closeObjects makes a field that the file does not describe a failure. The file itself leaves room for more.
func closeObjects(schema *openapi3.SchemaRef) {
	if schema == nil {
		return
	}
	closeObjects(schema.Value.Items)
	for _, choice := range schema.Value.OneOf {
		closeObjects(choice)
	}
	for _, property := range schema.Value.Properties {
		schema.Value.AdditionalProperties.Has = new(false)
		closeObjects(property)
	}
}

func loadOpenAPI(t *testing.T) (document *openapi3.T, operations []*openapi3.Operation) {
	t.Helper()
	document, err := openapi3.NewLoader().LoadFromFile("../docs/openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, item := range document.Paths.Map() {
		for _, operation := range item.Operations() {
			operations = append(operations, operation)
			for _, response := range operation.Responses.Map() {
				for _, media := range response.Value.Content {
					closeObjects(media.Schema)
				}
			}
		}
	}
	document.Servers = nil
	return document, operations
}

func TestTheOpenAPIFileNamesEveryCode(t *testing.T) {
	t.Parallel()
	document, _ := loadOpenAPI(t)
	codes := document.Components.Schemas["Problem"].Value.Properties["code"].Value
	for code := range reply.CodeCount {
		if err := codes.VisitJSON(code.String()); err != nil || len(codes.Enum) != int(reply.CodeCount) {
			t.Errorf("%s: %v, among %d codes", code, err, len(codes.Enum))
		}
	}
}

func TestRealRepliesFitTheOpenAPIFile(t *testing.T) {
	t.Parallel()
	document, operations := loadOpenAPI(t)
	router, err := legacy.NewRouter(document)
	if err != nil {
		t.Fatal(err)
	}
	s := newSite(t)
	s.Buyer = strings.TrimSuffix(s.Buyer, "}") + ", login_url: /login}"
	s.Extra = `timezone: UTC
rooms: [{id: shop, capacity: 1}]
rules:
  - {name: pages, limit: 1000/1s}
  - {name: search, match: {path: /search}, concurrency: 5, cache: {for: 1s, skip_cookies: []}}
  - {name: checkout, match: {path: /checkout}, room: shop}`
	s.Extra += "\npage: {logo: '" + s.saveFile("logo.svg", logoIn("navy")) + "'}"
	c := &contract{t: t, node: s.start(), router: router, succeeded: map[string]bool{}}
	later := timeYAML(time.Now().Add(time.Hour))
	terms := `{"title": "Sneaker", "price": "9.90", "currency": "EUR", "per_buyer": 2, "pay_within": "15m", "rate_per_ip": "off",
		"starts_at": "2020-01-01T00:00:00Z", "ends_at": ` + later + `, `

	c.call(201, "PUT", "/api/sales/a", terms+`"sku": "S", "page": {"accent": "#0b5fff"}, "tiers": [{"name": "all", "chances": 2}],
		"variants": [{"id": "42", "title": "EU 42", "sku": "S-42", "stock": 5}]}`)
	c.call(201, "PUT", "/api/sales/trial", terms+`"stock": 1, "rehearsal": true}`)
	c.call(204, "DELETE", "/api/sales/trial", "")
	c.call(409, "DELETE", "/api/sales/a", "")
	c.node.awaitState("a", "open")

	c.call(200, "GET", logoOf(c.call(200, "GET", "/_flash/sales/a/page", "")), "")

	signedIn := []string{buyerHeader, "buyer-1"}
	c.call(401, "GET", "/_flash/me", "")
	c.call(200, "GET", "/_flash/me", "", signedIn...)
	c.call(200, "GET", "/_flash/sales/a/eligibility", "", signedIn...)
	issued := c.call(201, "POST", "/_flash/sales/a/tokens", `{"variant": "42"}`, signedIn...)
	order := c.call(202, "POST", "/_flash/sales/a/orders", `{"quantity": 2}`, "Flash-Token", issued.get("token")).get("id")
	testkit.Eventually(t, "the order is confirmed", func() bool { return c.call(200, "GET", issued.get("order_url"), "").get("pay_by") != "" })
	c.hasField(c.call(409, "POST", "/api/buyers/erase", `{"buyer_id": "buyer-1"}`), "orders")
	c.hasField(c.call(200, "POST", "/api/buyers/erase", `{"buyer_id": 17, "dry_run": true}`), "note")
	c.call(200, "POST", "/_flash/sales/a/orders", "", "Flash-Token", issued.get("token"))
	c.call(200, "GET", "/_flash/sales/a/orders", "", signedIn...)

	for _, path := range []string{
		"/_flash/sales?date=2020-01-01", "/_flash/sales/a", "/_flash/sales/a/page", "/_flash/widget.js", "/healthz", "/readyz", "/metrics",
		"/_flash/page", "/_flash/overview", "/_flash/overview/sales",
		"/api/sales?limit=1", "/api/sales/a", "/api/sales/a/audit", "/api/sales/a/report", "/api/sales/a/orders?state=confirmed", "/api/sales/a/orders/" + order,
		"/api/sales/a/tally", "/api/rules", "/api/process", "/api/sales?counts=false", "/api/sales/a/export?buyer=buyer-1&sort=newest",
	} {
		c.call(200, "GET", path, "")
	}
	for _, action := range []string{"pause", "resume", "recover", "retry", "cancel-parked", "orders/" + order + "/retry", "orders/" + order + "/paid", "orders/" + order + "/cancel"} {
		c.call(200, "POST", "/api/sales/a/"+action, "")
	}
	c.call(409, "POST", "/api/sales/a/orders/"+order+"/paid", "")
	c.call(200, "POST", "/api/cache/purge", `{"path": "/search"}`)
	c.call(200, "POST", "/api/sales/a/restock", `{"total": 9, "variant": "42"}`)
	c.call(200, "POST", "/api/sales/a/extend", `{"ends_at": `+later+`}`)
	c.hasField(c.call(409, "POST", "/api/sales/a/restock", `{"total": 5, "variant": "42", "expect": {"total": 1}}`), "changed")
	c.hasField(c.call(200, "GET", "/api/changes?of=a&limit=4", ""), "next")
	c.hasField(c.call(200, "POST", "/api/imports?dates=dmy", "id,title,price,currency,stock,starts_at,ends_at\ni,I,1,EUR,1,1/2/2020 10:00Z,1/2/2199 10:00Z", "Content-Type", "text/csv"), "notes.0")
	c.hasField(c.call(400, "POST", "/api/imports", "id,prize\ni,1", "Content-Type", "text/csv"), "mistakes.0.row")
	c.sellThroughACheckout(terms, later)
	c.call(201, "PUT", "/api/sales/daily", seriesJSON("Daily", ""))
	c.call(200, "PUT", "/api/sales/daily", c.call(200, "GET", "/api/series", "").get("series.0.terms"))
	c.call(200, "GET", "/api/sales/"+dateOf("daily", 0), "")
	c.node.awaitState("daily", "open")
	c.call(200, "GET", "/_flash/sales/daily", "")
	c.winARaffle()
	c.waitInAShopsRoom()
	c.buyThroughARoom(terms)
	c.meetADrawAndAChallenge()
	c.node = startWithoutShop(t, "rules: [{name: once, limit: 1/1h}]")
	c.call(204, "GET", "/_flash/auth", "", "X-Forwarded-Method", "GET", "X-Forwarded-Uri", "/")
	c.call(429, "GET", "/_flash/auth", "", "X-Forwarded-Method", "GET", "X-Forwarded-Uri", "/")

	for _, operation := range operations {
		if !c.succeeded[operation.OperationID] {
			t.Errorf("%s is described, and was not tried", operation.OperationID)
		}
	}
}

func (c *contract) sellThroughACheckout(terms, later string) {
	const checkout, claim = "/api/sales/r/checkouts/", `{"buyer_id": "ann", "items": [{"sku": "S", "quantity": 1}], "replaces": "0"}`
	c.call(200, "GET", "/api/ping", "")
	c.call(201, "PUT", "/api/sales/r", terms+`"checkout_url": "/cart", "image": "/s.png", "url": "/s",
		"variants": [{"id": "42", "sku": "S", "price": "12", "stock": 1, "checkout_url": "/cart/42"}]}`)
	c.node.awaitState("r", "open")
	c.hasField(c.call(409, "PUT", checkout+"1", claim), "sku")
	order := c.node.purchase("r", c.node.token("r", "ann", "42"), "").get("id")
	c.call(200, "POST", "/api/sales/r/orders/"+order+"/extend", `{"pay_by": `+later+`}`)
	c.hasField(c.call(200, "PUT", checkout+"1", claim), "orders.0.claimed_at")
	c.hasField(c.call(409, "PUT", checkout+"2", claim), "reference")
	c.call(200, "GET", "/api/sales/r/orders?state=claimed&reference=1", "")
	c.hasField(c.call(409, "POST", "/api/sales/r/restock", `{"total": 0, "variant": "42"}`), "least")
	const cart, refund = "/api/checkouts/", `{"id": "1", "items": [{"sku": "S", "quantity": 1}]}`
	c.call(200, "PUT", cart+"1", `{"buyer_id": "ann", "items": [{"sku": "S", "quantity": 1, "guarded": true}], "dry_run": true}`)
	for _, step := range [][2]string{{"1/paid", ""}, {"1/refund", refund}, {"1/cancel", ""}} {
		c.call(200, "POST", cart+step[0], step[1])
		c.call(200, "POST", checkout+step[0], step[1])
	}
	c.call(204, "DELETE", cart+"2", "")
	c.call(204, "DELETE", checkout+"2", "")
}

func (c *contract) winARaffle() {
	r := c.node.declareRaffle(1)
	c.node.awaitRaffle("open")
	c.hasField(c.call(200, "GET", "/_flash/sales/raffle", ""), "entrants_only")
	c.call(204, "DELETE", raffleEntryPath, "", buyerHeader, "ann")
	c.node.entry("PUT", "ann", "")
	c.call(200, "PUT", raffleEntryPath, `{"quantity": 1}`, buyerHeader, "ann")
	r.start(0)
	r.await("won", "1")
	c.node.awaitRaffle("drawn")
	c.hasField(c.call(200, "GET", raffleEntryPath, "", buyerHeader, "ann"), "order.id")
	c.hasField(c.call(200, "GET", "/api/sales/raffle/raffle/events?after=0", ""), "events.0.order.id")
	for _, path := range []string{"/_flash/sales/raffle/raffle", "/api/sales/raffle/raffle", "/api/sales/raffle"} {
		c.call(200, "GET", path, "")
	}
}

// hasField makes sure that an optional field is among those that were held against the file.
func (c *contract) hasField(got answer, field string) {
	c.t.Helper()
	if got.get(field) == "" {
		c.t.Errorf("no %s in %s", field, got)
	}
}

// pollUntil asks for a place until it has a state, and returns it with its ticket brought back.
func (c *contract) pollUntil(state, path string, place answer) answer {
	c.t.Helper()
	poll := func() { place = c.call(200, "GET", path, "", room.TicketHeader, place.get("ticket")) }
	testkit.Eventually(c.t, "the place is "+state, func() bool {
		poll()
		return place.get("state") == state
	})
	poll()
	return place
}

func (c *contract) waitInAShopsRoom() {
	const path = "/_flash/rooms/shop/place"
	c.call(404, "GET", path, "").is(c.t, 404, "no_place")
	c.call(404, "POST", "/_flash/rooms/nowhere/place", "").is(c.t, 404, "unknown_room")
	pass := c.pollUntil("admitted", path, c.call(200, "POST", path, ""))
	c.hasField(pass, "until")
	place := c.pollUntil("waiting", path, c.call(200, "POST", path, ""))
	c.hasField(place, "ahead")

	c.call(200, "POST", "/api/rooms/shop/pause", "")
	c.hasField(c.call(200, "POST", "/api/rooms/shop/message", `{"text": "Back soon"}`), "message")
	testkit.Eventually(c.t, "the place has the news", func() bool {
		return c.call(200, "GET", path, "", room.TicketHeader, place.get("ticket")).get("[paused,message]") == `[true,"Back soon"]`
	})
	c.call(200, "POST", "/api/rooms/shop/resume", "")
	c.call(204, "DELETE", path, "", room.TicketHeader, pass.get("ticket"))
	c.pollUntil("admitted", path, place)
	c.call(200, "POST", "/api/rooms/shop/capacity", `{"capacity": 5}`)
	c.call(200, "GET", "/api/rooms/shop", "")
}

func (c *contract) buyThroughARoom(terms string) {
	c.hasField(c.call(201, "PUT", "/api/sales/b", terms+`"variants": [{"id": "42", "stock": 2}], "room": true}`), "terms.room.stay")
	c.node.awaitState("b", "open")
	path := c.call(200, "GET", "/_flash/sales/b", "").get("place_url")
	const wanted = `{"variant": "42", "quantity": 2}`
	c.hasField(c.call(401, "POST", path, wanted), "login_url")
	pass := c.pollUntil("admitted", path, c.call(200, "POST", path, wanted, buyerHeader, "ann"))
	c.hasField(pass, "variant")

	c.call(404, "POST", "/_flash/sales/b/tokens", `{"variant": "42", "join": false}`, buyerHeader, "bob").is(c.t, 404, "no_place")
	inLine := c.call(429, "POST", "/_flash/sales/b/tokens", wanted, buyerHeader, "bob").is(c.t, 429, "in_line")
	testkit.Eventually(c.t, "the place is told that no unit is free", func() bool {
		return c.call(200, "GET", inLine.get("place_url"), "", room.TicketHeader, inLine.Header.Get(room.TicketHeader)).get("remaining") == "0"
	})

	issued := c.call(201, "POST", "/_flash/sales/b/tokens", `{"variant": "42", "join": false}`, buyerHeader, "ann", room.TicketHeader, pass.get("ticket"))
	c.call(202, "POST", "/_flash/sales/b/orders", `{"quantity": 2}`, "Flash-Token", issued.get("token"))
}

func (c *contract) meetADrawAndAChallenge() {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"success": %t}`, r.PostFormValue("response") == "solved")
	}))
	defer provider.Close()
	c.call(201, "PUT", "/api/sales/c", `{"title": "Later", "price": "1", "currency": "EUR", "stock": 1,
		"starts_at": "2120-01-01T00:00:00Z", "ends_at": "2120-01-02T00:00:00Z", "room": {"capacity": 3, "draw_per_ip": 5,
		"challenge": {"provider": "turnstile", "site_key": "public", "secret": "private", "verify_url": "`+provider.URL+`"}}}`)
	c.node.awaitState("c", "upcoming")
	const path = "/_flash/rooms/c/place"
	c.hasField(c.call(403, "POST", path, "", buyerHeader, "ann").is(c.t, 403, "challenge_required"), "challenge.site_key")
	c.hasField(c.call(403, "POST", path, `{"challenge": "guessed"}`, buyerHeader, "ann").is(c.t, 403, "challenge_failed"), "challenge.site_key")
	c.hasField(c.call(200, "POST", path, `{"challenge": "solved"}`, buyerHeader, "ann"), "draw_at")
	testkit.Eventually(c.t, "all rooms are listed", func() bool { return c.call(200, "GET", "/api/rooms", "").get("rooms.#.id") == `["shop","b","c"]` })
}
