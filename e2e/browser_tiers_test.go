package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

func (b *browser) signInWith(buyer string, claims jwt.MapClaims) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`document.cookie = "session=%s; path=/"`, jwtWith(buyer, claims)))
}

func TestTheCardTellsABuyerWhoIsNotEligibleBeforeTheWait(t *testing.T) {
	t.Parallel()
	start := timeYAML(time.Now().Add(time.Hour))
	sales := func(tiers string) []string {
		return []string{saleYAML("drop", 5, "tiers", presale), saleYAML("later", 5, "tiers", tiers, "room", "true", "starts_at", start)}
	}
	s := newStorefront(t, "", func(s *site) {
		s.Sales = sales(`[{name: members, where: {claim:roles: member}, chances: 2}, {name: others, chances: none}]`)
	})
	b := s.browser("bob")
	b.see(".notice", presaleText)
	b.gone(".buy")
	b.fits("not-eligible")

	// The shop takes a membership away while the card is open.
	b.signInWith("ann", asMember)
	b.reload()
	b.see(".buy", "Buy now")
	b.noNotice()
	b.signInWith("ann", asCustomer)
	b.buy()
	b.see(".notice", presaleText)
	b.gone(".buy")

	b.open(s.URL + "/_flash/sales/later/page")
	b.see(".state", "Coming up")
	b.see(".notice", "Your account cannot take part")
	b.gone(".buy")
	b.signInWith("ann", asMember)
	b.reload()
	b.buy()
	b.await(`"<" + `+shown(".line [role=status] > :first-child")+`.innerText + ">"`, "<You are in the draw.>")
	b.signInWith("ann", asCustomer)
	b.reload()
	b.see(".line", "You are in the draw.")
	b.noNotice()
}

func TestARoomInFrontOfTheShopTellsABuyerWhoIsNotEligible(t *testing.T) {
	t.Parallel()
	s := newRoomfront(t, ", one_place_per: buyer, tiers: "+presale, func(s *site) { s.Buyer = byCookieJWT })
	b := newBrowser(t, "en")
	b.open(s.URL + "/form")
	b.signInWith("bob", asCustomer)
	b.open(s.URL + "/product")
	b.see(".flashgate-card", presaleText)
	b.fits("not-eligible-page")

	s.steerDrop("pause", "")
	b.signInWith("ann", asMember)
	b.reload()
	b.see("#line", "You are in line.")
	b.signInWith("bob", asCustomer)
	s.set(onPoll, refuseWith(403, "not_eligible"))
	b.askNow()
	b.see(".flashgate-card", presaleText)
}
