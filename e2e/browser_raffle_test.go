package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// raffleScene is a shop whose staff make the raffle "boots", and whose buyers enter it, all in one tab.
type raffleScene struct {
	storefront
	b *browser
	h hands
}

func TestARaffleIsMadeInTheConsoleAndEnteredOnTheCard(t *testing.T) {
	withEachHands(t, func(t *testing.T, b *browser, h hands) {
		// The tiers decide the list: ann, bob, cy.
		tiers := strings.TrimSuffix(newLast, "]") + `, {name: barred, where: {claim:roles: barred}, chances: none, message: "` + presaleText + `"}]`
		s := raffleScene{newStorefront(t, saleYAML("drop", 0, "stock", "", "variants", `[{id: s, title: Small, stock: 1}, {id: m, title: Medium, stock: 1}]`,
			"per_buyer", "2", "room", "true", "tiers", tiers)), b, h}
		s.makeRaffle()
		s.enterChangeAndWithdraw()
		s.drawAndFollow()
	})
}

func (s raffleScene) openConsole() {
	s.b.open("http://" + s.AdminAddress + "/#token=" + adminToken)
}

func (s raffleScene) showRaffleInConsole() {
	s.t.Helper()
	s.openConsole()
	s.h.press("#sales [value=boots]")
}

func (s raffleScene) showCardTo(buyer string, claims jwt.MapClaims) {
	s.t.Helper()
	s.b.signInWith(buyer, claims)
	s.b.open(s.URL + "/_flash/sales/boots/page")
	s.b.hurry()
}

func (s raffleScene) makeRaffle() {
	b, h := s.b, s.h
	s.openConsole()
	b.see("#terms", "tiers: vip (first), new (last), barred (not eligible)")
	h.press("#copy")
	h.write(field("id"), "boots")
	h.press(field("has_raffle"))
	b.gone("#draft-room")
	b.see("#draft-tiers", "Keep the tiers: vip (first)")
	b.await(`document.getElementById("preview").shadowRoot.textContent`, "Enter the raffle")
	h.pick(field("raffle.opens_at"), "2099-11-12T10:00")
	h.pick(field("starts_at"), "2099-11-11T10:00")
	h.pick(field("ends_at"), "2099-11-14T10:00")
	h.press("#draft summary")
	h.write(field("pay_within"), "10m")
	h.press("#draft-save")
	b.mistakeAt("raffle.opens_at", "is not before starts_at")
	b.mistakeAt("pay_within", "give them at least 1h")
	h.check("console-raffle-form")
	h.pick(field("raffle.opens_at"), "2021-01-01T10:00")
	h.write(field("pay_within"), "24h")
	h.press("#draft-save")
	b.see("#raffle-state", "Open")
	b.see("#raffle-seed", "secret until the draw")
	s.awaitState("boots", "upcoming")
}

func (s raffleScene) enterChangeAndWithdraw() {
	b, h := s.b, s.h
	send := func(variant, want string) {
		s.t.Helper()
		b.gone(".settling")
		h.choose(`[name=variant][value=` + variant + `]`)
		h.press(`.buy[aria-disabled="false"]`)
		b.see(".entry", want)
	}
	b.open(s.URL + "/_flash/sales/boots/page")
	b.see(".sign-in", "Sign in to enter")
	s.showCardTo("dee", jwt.MapClaims{"roles": "barred"})
	b.see(".notice", presaleText)
	b.gone(".buy")

	s.showCardTo("ann", asVIP)
	b.see(".buy", "Enter the raffle")
	h.check("raffle-open")
	send("m", "You are in the raffle.\n\nMedium × 1\n\nEntry number 1")
	h.press(".check summary")
	b.see(".check code", s.sale("boots").get("raffle.seed_hash"))
	h.check("raffle-entered")
	h.press(".withdraw")
	b.see(".notice", "Your entry is withdrawn")
	send("m", "Entry number 1")
	b.reload()
	h.press(".change")
	b.see(".buy", "Save my entry")
	h.check("raffle-changing")
	send("s", "Small × 1")

	s.showCardTo("cy", asNew)
	send("s", "Entry number 2")
	s.showCardTo("bob", asCustomer)
	send("s", "Entry number 3")
}

func (s raffleScene) drawAndFollow() {
	b, h := s.b, s.h
	terms := s.admin(http.MethodGet, "/api/sales/boots", "")
	soon := strings.Replace(terms.get("terms"), terms.get("terms.starts_at"), wholeSecondSoon().UTC().Format(time.RFC3339), 1)
	s.admin(http.MethodPut, "/api/sales/boots", soon).is(s.t, http.StatusOK, "")
	b.see(".entry", "You are on the waiting list.")
	h.check("raffle-waitlisted")

	s.showCardTo("ann", asVIP)
	b.see(".entry", "You won the raffle!")
	b.see(".deadline", "Pay by")
	won := s.admin(http.MethodGet, "/api/sales/boots/orders", "").get("orders.0.id")
	b.await(shown(".pay")+".href", "/pay/"+won)
	h.check("raffle-won")

	s.showCardTo("bob", asCustomer)
	b.see(".entry", "You are on the waiting list.")
	s.admin(http.MethodPost, "/api/sales/boots/orders/"+won+"/cancel", "").is(s.t, http.StatusOK, "")
	b.see(".entry", "You won the raffle!")
	b.see(".pay", "Pay")

	s.showRaffleInConsole()
	b.see("#raffle-state", "Drawn")
	for figure, want := range map[string]string{"entries": "3", "won": "2", "waiting": "1", "lost": "0"} {
		b.seeOnly("#raffle-"+figure, want)
	}
	b.see("#raffle-seed", s.admin(http.MethodGet, "/api/sales/boots", "").get("raffle_status.seed"))
	h.check("console-raffle")
	h.press("#withdraw")
	b.see("#dialog-warning", "Entries still waiting: 1.")
	h.press("#dialog-confirm")
	b.seeOnly("#raffle-lost", "1")

	s.showCardTo("cy", asNew)
	b.see(".entry", "You did not win this time.")
	h.check("raffle-lost")
}
