package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"flashgate/cli/rehearse"
	"flashgate/internal/testkit"
	"flashgate/room"
)

const (
	byCookieJWT = "{jwt: {secret: " + secret + "-jwt, cookie: session}}"
	presaleText = "For members <b> & friends."
	presale     = `[{name: members, where: {claim:roles: member}}, {name: others, chances: none, message: "` + presaleText + `"}]`
	newLast     = `[{name: vip, where: {claim:roles: vip}, chances: first}, {name: new, where: {claim:created_at: {newer_than: 7d}}, chances: last}]`
)

var (
	asMember   = jwt.MapClaims{"roles": []string{"customer", "member"}}
	asVIP      = jwt.MapClaims{"roles": []string{"vip"}}
	asCustomer = jwt.MapClaims{"roles": []string{"customer"}, "created_at": "2020-01-01T00:00:00Z"}
	asNew      = jwt.MapClaims{"created_at": testsBegan.Unix()}
)

func jwtWith(buyer string, claims jwt.MapClaims) string {
	claims = maps.Clone(claims)
	claims["sub"] = buyer
	signed, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret + "-jwt"))
	return signed
}

func (v *roomVisitor) as(buyer string, claims jwt.MapClaims) *roomVisitor {
	v.cookies["session"] = jwtWith(buyer, claims)
	return v
}

func (v *roomVisitor) takeToken() answer {
	return v.send(http.MethodPost, "/_flash/sales/drop/tokens", "")
}
func (v *roomVisitor) eligibility() answer { return v.open("/_flash/sales/drop/eligibility") }

func TestTiers(t *testing.T) {
	sideBySide(t, map[string]func(*testing.T){
		"a presale without a room, by lookup":               presaleByLookup,
		"a presale's room has no way round":                 presaleInASalesRoom,
		"a shop's room for members has no way round":        presaleInAShopsRoom,
		"last stays last, through a loss of Redis":          func(t *testing.T) { lastStaysLast(t, true) },
		"last stays last, with the embedded store":          func(t *testing.T) { lastStaysLast(t, false) },
		"an edit, an import and a copy keep a sale's tiers": editsKeepTiers,
		"and its raffle and its limit for a household":      editsKeepRaffleAndHousehold,
	})
}

func presaleByLookup(t *testing.T) {
	s := startLoneRoom(t, true, func(s *roomSite) {
		s.useShop(func(w http.ResponseWriter, r *http.Request) {
			session, _ := r.Cookie("session")
			fmt.Fprintf(w, `{"id": %q, "roles": [%[1]q]}`, session.Value)
		})
		s.Buyer, s.Sales = byLookup, []string{saleYAML("drop", 5, "tiers", presale)}
	})
	s.a.awaitState("drop", "open")
	s.a.sale("drop").has(t, "restricted", "true").has(t, "tiered", "").has(t, "tiers", "")
	member, other := s.visitor(), s.visitor()
	member.cookies["session"], other.cookies["session"] = "member", "other"
	other.open("/_flash/me").is(t, http.StatusOK, "")
	other.takeToken().is(t, http.StatusForbidden, "not_eligible").has(t, "message", presaleText)
	other.send(http.MethodPost, "/_flash/sales/drop/tokens", "", "Flash-Rehearsal-Claims", `{"roles": ["member"]}`).is(t, http.StatusForbidden, "not_eligible")
	other.eligibility().has(t, "[buyer_id,eligible]", `["other",false]`).has(t, "message", presaleText)
	member.eligibility().has(t, "eligible", "true")
	s.visitor().eligibility().is(t, http.StatusUnauthorized, "unauthenticated")
	s.a.purchase("drop", member.takeToken().get("token"), "").is(t, http.StatusAccepted, "")

	s.Sales = []string{saleYAML("drop", 5)}
	s.a.reload()
	testkit.Eventually(t, "the open sale takes everybody", func() bool { return other.takeToken().Status == http.StatusCreated })
}

func presaleInASalesRoom(t *testing.T) {
	s := startLoneRoom(t, true, func(s *roomSite) {
		s.Buyer, s.Sales = byCookieJWT, []string{saleYAML("drop", 5, "tiers", presale, "room", "true")}
	})
	s.a.awaitState("drop", "open")
	member, other := s.visitor().as("ann", asMember), s.visitor().as("bob", asCustomer)
	other.join("").is(t, http.StatusForbidden, "not_eligible").has(t, "message", presaleText)
	other.takeToken().is(t, http.StatusForbidden, "not_eligible")
	member.join("").is(t, http.StatusOK, "")
	member.awaitTurn()
	member.copied().as("bob", asCustomer).takeToken().is(t, http.StatusForbidden, "not_eligible")
	// The tier was fixed when the place was taken.
	s.a.purchase("drop", member.as("ann", asCustomer).takeToken().is(t, http.StatusCreated, "").get("token"), "").is(t, http.StatusAccepted, "")
}

func presaleInAShopsRoom(t *testing.T) {
	s := startLoneRoom(t, true, func(s *roomSite) {
		s.Buyer = byCookieJWT
		s.describe("capacity: 10, one_place_per: buyer, on_outage: allow, tiers: " + presale)
	})
	member := s.visitor().as("ann", asMember)
	member.open("/").is(t, http.StatusOK, "")
	tryToWalkIn := func() {
		t.Helper()
		before := s.shopRequests.Load()
		s.visitor().open("/").is(t, http.StatusUnauthorized, "unauthenticated")
		s.visitor().as("bob", asCustomer).open("/").is(t, http.StatusForbidden, "not_eligible")
		s.visitor().as("bob", asCustomer).join("").is(t, http.StatusForbidden, "not_eligible")
		member.copied().as("bob", asCustomer).open("/").is(t, http.StatusForbidden, "not_eligible")
		s.visitor().open("/", "Sec-Fetch-Dest", "image").is(t, http.StatusTooManyRequests, "in_line")
		s.visitor().open("/", "User-Agent", "WhatsApp/2")
		if got := s.shopRequests.Load() - before; got > 0 {
			t.Errorf("%d of these requests reached the shop", got)
		}
	}
	tryToWalkIn()
	s.redis.Kill()
	s.a.awaitLog("a room's call to Redis failed", 1)
	tryToWalkIn()
	s.visitor().as("cy", asMember).open("/").is(t, http.StatusOK, "")
}

func lastStaysLast(t *testing.T, withRedis bool) {
	sale := func(start time.Time) []string {
		return []string{saleYAML("drop", 3, "tiers", newLast, "room", "{capacity: 1, grace: 6s}", "starts_at", timeYAML(start))}
	}
	s := startLoneRoom(t, withRedis, func(s *roomSite) { s.Buyer, s.Sales = byCookieJWT, sale(time.Now().Add(time.Hour)) })
	s.a.awaitState("drop", "upcoming")
	var scalpers []*roomVisitor
	for i := range 10 {
		scalpers = append(scalpers, s.visitor().as(fmt.Sprint("new-", i), asNew))
		scalpers[i].join("").has(t, "state", "before_draw")
	}
	early := s.visitor().as("early", asCustomer)
	early.join("").has(t, "state", "before_draw")
	if withRedis {
		s.a.awaitOffer()
		s.redis.Do(t, "flushall")
		s.a.awaitLog("a sale is recovered", 1)
	}
	// One account gets older claims while it waits, and asks again with its ticket and without.
	scalpers[0].as("new-0", asVIP).join("").has(t, "state", "before_draw")
	delete(scalpers[0].cookies, dropCookie)
	scalpers[0].join("").has(t, "state", "before_draw")

	awaitTurn := func(next *roomVisitor, others ...*roomVisitor) {
		t.Helper()
		testkit.Eventually(t, "the turn comes", func() bool {
			for _, v := range append(others, scalpers...) {
				if v.poll().is(t, http.StatusOK, "").get("state") == string(room.Admitted) {
					t.Fatalf("%s was let in out of turn", v.open("/_flash/me").get("buyer_id"))
				}
			}
			return next.poll().get("state") == string(room.Admitted)
		})
	}
	buy := func(v *roomVisitor) {
		t.Helper()
		s.a.purchase("drop", v.takeToken().is(t, http.StatusCreated, "").get("token"), "").is(t, http.StatusAccepted, "")
	}
	s.Sales = sale(wholeSecondSoon().Add(time.Second))
	s.a.reload()
	awaitTurn(early)

	late, vip := s.visitor().as("late", asCustomer), s.visitor().as("vip", asVIP)
	scalpers[1].leave()
	for _, v := range []*roomVisitor{scalpers[1], late, vip} {
		v.join("").has(t, "state", "waiting")
		v.poll()
	}
	scalpers[1].awaitPlace("ahead", "11")
	s.a.awaitOffer()
	buy(early)
	awaitTurn(vip, late)
	buy(vip)
	awaitTurn(late)
}

func editsKeepTiers(t *testing.T) {
	s := startLoneRoom(t, true, func(s *roomSite) { s.Buyer = byCookieJWT })
	const tiers = `[{"name":"new, 100%","where":{"claim:created_at":{"newer_than":"7d","after":"2030-01-01T00:00:00Z"},"claim:roles":["a","7"]},"chances":"last"},` +
		`{"name":"others","chances":"none","message":"Sorry; \"members\" only."}]`
	wantTiers := func(id, want string) {
		t.Helper()
		s.a.admin(http.MethodGet, "/api/sales/"+id, "").has(t, "terms.tiers", want)
	}
	testkit.Eventually(t, "the sale is made", func() bool {
		return s.a.admin(http.MethodPut, "/api/sales/hat", `{"title": "Hat", "price": "9", "currency": "EUR", "stock": 1, "room": true,
			"starts_at": "2099-01-01T10:00:00Z", "ends_at": "2099-01-01T11:00:00Z", "tiers": `+tiers+`}`).Status < http.StatusMultipleChoices
	})
	shown := s.a.admin(http.MethodGet, "/api/sales/hat", "")
	s.a.admin(http.MethodPut, "/api/sales/hat", shown.get("terms")).is(t, http.StatusOK, "").has(t, "tag", shown.get("tag"))

	s.importSheet("id,title\nhat,Red hat\n")
	s.importSheet("id,title,tiers\nhat,Blue hat,\n")
	s.a.admin(http.MethodGet, "/api/sales/hat", "").has(t, "terms.title", "Blue hat")
	wantTiers("hat", tiers)
	s.a.operate(0, "", "sale", "create", "cap", "--from", "hat")
	wantTiers("cap", tiers)
	s.a.operate(1, "which is not a JSON list", "sale", "create", "odd", "--from", "hat", "--tiers", "[{name: all}]")
	s.a.operate(1, `--tiers: tiers[0].chances is "0"`, "sale", "create", "odd", "--from", "hat", "--tiers", `[{"name": "all", "chances": 0}]`)
	s.a.operate(0, "new, 100%: chances last if claim:created_at newer_than 7d", "sale", "show", "cap")
	s.importSheet("id,tiers\nhat,[]\n" + `cap,"[{""name"": ""all"", ""chances"": 2}]"`)
	wantTiers("hat", "")
	wantTiers("cap", `[{"name":"all","chances":2}]`)
}

func editsKeepRaffleAndHousehold(t *testing.T) {
	s := startLoneRoom(t, true, func(s *roomSite) { s.Buyer, s.Sales = byCookieJWT, []string{saleYAML("drop", 1)} })
	s.a.awaitState("drop", "open")
	create := func(code int, text string, arguments ...string) {
		t.Helper()
		s.a.operate(code, text, append([]string{"sale", "create"}, arguments...)...)
	}
	const guards, opened, later = "terms.[per_household,raffle.opens_at,raffle.rate]", "2020-01-01T10:00:00Z", "2098-01-01T10:00:00Z"
	create(0, "is created", "hat", "--from", "drop", "--starts-at", "2099-01-01T10:00:00Z", "--ends-at", "2099-01-05T10:00:00Z", "--sku", "HAT",
		"--checkout-url", "/cart", "--pay-within", "24h", "--per-household", "2", "--raffle-opens-at", opened, "--raffle-rate", "5/1s")
	s.importSheet("id,title,per_household,raffle,raffle.opens_at\nhat,Red hat,,,\n")
	s.a.wantSale("hat", guards, `[2,"`+opened+`","5/1s"]`)
	for _, text := range []string{"and 2 per household", "entries from 2020-01-01 10:00", "at rate 5/1s", "0, and the raffle is"} {
		s.a.operate(0, text, "sale", "show", "hat")
	}

	create(1, "--raffle-opens-at is missing", "cap", "--from", "hat")
	create(1, "add --room=false or --raffle=false", "cap", "--from", "hat", "--raffle-opens-at", later, "--room")
	create(0, "is created", "cap", "--from", "hat", "--raffle-opens-at", later)
	s.a.wantSale("cap", guards, `[2,"`+later+`","5/1s"]`)
	create(0, "is created", "plain", "--from", "cap", "--raffle=false", "--per-household", "")
	s.a.wantSale("plain", guards, "[]")

	s.importSheet("id;Per household;Raffle;Raffle opens at\ncap;0;FALSE;\nplain;3;;" + later)
	s.a.wantSale("cap", guards, "[]")
	s.a.wantSale("plain", guards, `[3,"`+later+`","100/1s"]`)
}

func (s *roomSite) importSheet(text string) {
	s.t.Helper()
	s.a.operate(0, "", "sale", "import", s.saveFile("sales.csv", text), "--yes")
}

func TestFiveHundredNewAccountsWinNothingWhileACustomerIsLeft(t *testing.T) {
	t.Parallel()
	printed, errOut, code := run(t, "rehearse", "--scalper", "500", "--buyers", "200", "--redis", testkit.StartRedis(t).URL(), "--json")
	var report rehearse.Report
	if err := json.Unmarshal([]byte(printed), &report); err != nil || code != 0 || len(report.Tiers) != 3 {
		t.Fatalf("the rehearsal exited with %d: %s%s", code, printed, errOut)
	}
	members, scalper, others := report.Tiers[0], report.Tiers[1], report.Tiers[2]
	if scalper.Places != 500 || scalper.Units != 0 || members.Units+others.Units != 100 || report.Stored != 100 {
		t.Errorf("%d orders are stored, of the tiers %+v", report.Stored, report.Tiers)
	}
	if _, errOut, _ := run(t, "rehearse", "--scalper", "5", "--new-chances", "none"); !strings.Contains(errOut, "write a whole number") {
		t.Errorf("chances that make no draw are answered with %q", errOut)
	}
}
