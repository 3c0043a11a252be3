package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"flashgate/internal/testkit"
	"flashgate/room"
)

// linedSale is the fixtures' sale with a room, which lets one buyer in at a time. It was declared through the admin API,
// so its terms are stored data too.
const (
	linedSale  = "lined"
	linedPlace = "/_flash/rooms/" + linedSale + "/place"
)

// lineOfARelease is what the buyers of that sale held after its draw.
type lineOfARelease struct {
	// Claim is the reference under which the shop has claimed the first buyer's reservation.
	Claim string
	// Pass is the second buyer's, who has taken Token and not sent it.
	Pass  *storedPlace
	Token string
	// Waiting is in the order of the line.
	Waiting []*storedPlace
}

type storedPlace struct {
	Buyer    string
	Quantity int
	Ticket   string
}

func (p *storedPlace) wish() string { return fmt.Sprintf(`{"quantity": %d}`, p.Quantity) }

// openLine checks that every place still stands, and that the buyers are let in as they were drawn.
func openLine(t *testing.T, n *node, line *lineOfARelease) {
	n.awaitState(linedSale, "open")
	n.asShop(http.MethodPost, "/api/sales/"+linedSale+"/checkouts/"+line.Claim+"/paid", "").has(t, "orders.#.state", `["paid"]`)
	n.pollStored(line.Pass).has(t, "state", "admitted")

	// The newcomer asks first and the others from the back, so that the order of asking cannot pass for the line's.
	waiting := append(slices.Clone(line.Waiting), n.takeStoredPlace("newcomer", 1, "waiting"))
	for _, place := range slices.Backward(waiting) {
		n.pollStored(place).has(t, "state", "waiting")
	}
	n.awaitOffer()
	n.purchase(linedSale, line.Token, line.Pass.wish()).is(t, http.StatusAccepted, "")
	for len(waiting) > 0 {
		admitted, rest := n.awaitNextTurn(waiting)
		if admitted != waiting[0] {
			t.Fatalf("%s was let in before %s", admitted.Buyer, waiting[0].Buyer)
		}
		n.purchase(linedSale, n.tokenOfPass(admitted), admitted.wish()).is(t, http.StatusAccepted, "")
		waiting = rest
	}
	n.awaitAdmin(linedSale, "backlog", "0")
	n.operate(0, "", "sale", "audit", linedSale)
}

func (n *node) takeStoredPlace(buyer string, quantity int, wantState string) *storedPlace {
	t := n.site.t
	t.Helper()
	place := &storedPlace{Buyer: buyer, Quantity: quantity}
	place.Ticket = n.request(http.MethodPost, linedPlace, place.wish(), buyerHeader, buyer).has(t, "state", wantState).get("ticket")
	n.pollStored(place)
	return place
}

// pollStored fails the test unless the place stands, with what it wanted.
func (n *node) pollStored(place *storedPlace) answer {
	t := n.site.t
	t.Helper()
	got := n.request(http.MethodGet, linedPlace, "", room.TicketHeader, place.Ticket).is(t, http.StatusOK, "")
	place.Ticket = got.has(t, "quantity", fmt.Sprint(place.Quantity)).get("ticket")
	return got
}

// awaitNextTurn keeps all the places present until one is let in, and returns that one and the others.
func (n *node) awaitNextTurn(places []*storedPlace) (admitted *storedPlace, rest []*storedPlace) {
	n.site.t.Helper()
	index := -1
	testkit.Eventually(n.site.t, "a place is let in", func() bool {
		index = slices.IndexFunc(places, func(place *storedPlace) bool { return n.pollStored(place).get("state") == "admitted" })
		return index >= 0
	})
	return places[index], slices.Delete(slices.Clone(places), index, index+1)
}

func (n *node) tokenOfPass(pass *storedPlace) string {
	n.site.t.Helper()
	return n.request(http.MethodPost, "/_flash/sales/"+linedSale+"/tokens", "", buyerHeader, pass.Buyer, room.TicketHeader, pass.Ticket).
		is(n.site.t, http.StatusCreated, "").get("token")
}
