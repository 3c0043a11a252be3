package e2e

import (
	"net/http"
	"testing"

	"flashgate/internal/testkit"
)

func newSeriesStorefront(t *testing.T, overrides ...string) storefront {
	return newStorefront(t, seriesYAML(5, overrides...), func(s *site) { s.Extra = "timezone: UTC" })
}

func (s storefront) endDate(days int) {
	s.t.Helper()
	s.admin(http.MethodPost, "/api/sales/"+dateOf("drop", days)+"/extend", `{"ends_at": "now"}`).is(s.t, http.StatusOK, "")
}

func TestASeriesCardMovesOnAndKeepsTheBuyersOrders(t *testing.T) {
	t.Parallel()
	s := newSeriesStorefront(t, "pay_within", "1h")
	b := s.browser("ann")
	b.buy()
	b.see(".pay", "Pay now")
	s.endDate(0)
	b.see(".clock", "Starts in")
	b.see(".pay", "Pay now")
	b.see(".order .date", seriesBegan.Local().Format("Jan 2"))
	b.fits("card-next-date")

	b.open(s.URL + "/_flash/sales/drop/page")
	b.see(".clock", "Starts in")
	b.see(".pay", "Pay now")
	s.bringForward(dateOf("drop", 1))
	b.buy()
	b.see(".order:nth-child(2) .pay", "Pay now")
	s.awaitAdmin(dateOf("drop", 0), "orders.confirmed", "1")
	s.awaitAdmin(dateOf("drop", 1), "orders.confirmed", "1")

	s.visit(b, "bob").see(".find", "Find my order")
	b.gone(".order")
}

func TestFindMyOrderSearchesEveryDateOfASeries(t *testing.T) {
	t.Parallel()
	s := newSeriesStorefront(t, "pay_within", "1h")
	for days := range 2 {
		date := dateOf("drop", days)
		if days > 0 {
			s.bringForward(date)
			s.awaitState(date, "open")
		}
		issued := s.request(http.MethodPost, "/_flash/sales/"+date+"/tokens", "", "Cookie", "session="+signedJWT("ann"))
		s.purchase(date, issued.get("token"), "").is(t, http.StatusAccepted, "")
		s.endDate(days)
	}
	s.awaitState("drop", "upcoming")
	s.request(http.MethodGet, "/_flash/sales/drop/dates", "").has(t, "dates", `["`+dateOf("drop", 1)+`","`+dateOf("drop", 0)+`"]`)
	s.request(http.MethodGet, "/_flash/sales/other/dates", "").is(t, http.StatusNotFound, "unknown_sale")

	b := s.browser("bob")
	b.click(".find")
	b.see(".notice", "You have no order")

	s.visit(b, "ann")
	s.set(onList, answerWith(http.StatusServiceUnavailable))
	b.click(".find")
	b.see(".notice", "cannot be read just now")
	s.set(onList, nil)
	b.see(".order:nth-child(2) .pay", "Pay now")
	b.noNotice()
}

func TestAClickOnOneDateNeverBuysInTheNext(t *testing.T) {
	t.Parallel()
	s := newSeriesStorefront(t)
	s.admin(http.MethodPost, "/api/sales/"+dateOf("drop", 1)+"/restock", `{"total": 77}`).is(t, http.StatusOK, "")
	b := s.browser("ann")
	b.see(".find", "Find my order")
	arrived, release := s.hold(t, onToken)
	b.buy()
	testkit.Eventually(t, "the token request is on its way", arrived)
	s.endDate(0)
	s.bringForward(dateOf("drop", 1))
	s.awaitState("drop", "open")
	s.set(onToken, nil)
	release()
	b.see(".stock", "77")
	b.see(`.buy[aria-disabled="false"]`, "Buy")
	b.gone(".order")
	s.admin(http.MethodGet, "/api/sales?id=drop", "").has(t, "sales.[0.remaining,1.remaining]", "[5,77]")
}

func TestASeriesCardStaysWithTheBuyersPlace(t *testing.T) {
	t.Parallel()
	s := newSeriesStorefront(t, "room", "true")
	s.admin(http.MethodPost, "/api/sales/"+dateOf("drop", 2)+"/restock", `{"total": 77}`).is(t, http.StatusOK, "")
	s.endDate(0)
	s.awaitState("drop", "upcoming")
	b := s.browser("ann")
	b.see(".buy", "draw")
	b.buy()
	b.see(".wish", "× 1")

	s.bringForward(dateOf("drop", 2))
	s.awaitState("drop", "open")
	b.reload()
	b.see(".wish", "× 1")
	b.see(".clock", "Starts in")
	b.click(".leave")
	b.see(".stock", "77")
}
