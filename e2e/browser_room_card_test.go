package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
	"flashgate/room"
)

const twoSizes = "[{id: s, title: Small, stock: 1}, {id: m, title: Medium, stock: 5}]"

// newLinedStorefront has a sale whose room lets one buyer in at a time. Overrides are as for saleYAML.
func newLinedStorefront(t *testing.T, overrides ...string) storefront {
	return newStorefront(t, saleYAML("drop", 5, append([]string{"room", "{capacity: 1}"}, overrides...)...))
}

// lineUp takes a place for a buyer who buys nothing, once the gateway follows the sale's room.
func (s storefront) lineUp(buyer, wish string) *placeHolder {
	s.t.Helper()
	var place answer
	testkit.Eventually(s.t, buyer+" has a place", func() bool {
		place = s.request(http.MethodPost, dropPlace, wish, "Cookie", "session="+signedJWT(buyer), "Authorization", "Bearer "+signedJWT(buyer))
		return place.Status == http.StatusOK
	})
	holder := &placeHolder{node: s.node, path: dropPlace, ticket: place.get("ticket")}
	holder.poll()
	return holder
}

// holdTurn lets such a buyer in.
func (s storefront) holdTurn(wish string) (leave func()) {
	s.t.Helper()
	return s.lineUp("first", wish).await("state", "admitted").leave
}

func TestTheCardWaitsInLineAndBuysByItself(t *testing.T) {
	t.Parallel()
	s := newLinedStorefront(t, "stock", "", "variants", twoSizes, "per_buyer", "4")
	leave := s.holdTurn(`{"variant": "m"}`)
	b := s.browser("ann")
	b.see(".buy", "Join the line")
	b.click("[value=s]")
	b.buy()
	b.see(".ahead", "Ahead of you: 0")
	b.see(".wish", "Small × 1")
	s.lineUp("later", `{"variant": "m"}`)

	b.click("[value=m]")
	b.enter("[name=quantity]", "2")
	b.see(".wish", "Medium × 2")
	s.steerDrop("message", `{"text": `+strconv.Quote(hostile)+`}`)
	b.see(".message", hostile)
	b.fits("card-waiting")

	b.reload()
	b.see(".wish", "Medium × 2")
	b.see(".ahead", "Ahead of you: 0")
	b.await(shown("[value=m]")+".checked", "true")
	second := b.newTab()
	second.open(s.URL + "/product")
	second.see(".wish", "Medium × 2")

	// Both tabs have their turn, and neither is in view.
	b.newTab().show()
	second.await("document.visibilityState", "hidden")
	leave()
	for _, tab := range []*browser{b, second} {
		tab.see(".order", "Medium × 2")
		tab.gone(".line")
	}
	b.show()
	b.see(".another", "Buy another")
	b.noNotice()
	s.wantBuyers(`["ann"]`)
}

func TestTwoDevicesOfABuyerMakeOneOrder(t *testing.T) {
	t.Parallel()
	s := newLinedStorefront(t, "per_buyer", "3")
	leave, slowLine := s.holdTurn(""), newBadLine(t, "http://"+s.Address)
	quick, slow := s.browser("ann"), storefront{s.node, slowLine, t}.browser("ann")
	for _, b := range []*browser{quick, slow} {
		b.buy()
		b.see(".ahead", "Ahead of you: 0")
	}
	quickAsks, releaseQuick := s.hold(t, onToken)
	slowAsks, releaseSlow := slowLine.hold(t, onToken)
	leave()
	testkit.Eventually(t, "both ask for a token", func() bool { return quickAsks() && slowAsks() })
	slow.see(".line", "It's your turn")
	releaseQuick()
	quick.see(".order", "It's yours!")
	releaseSlow()
	slow.see(".order", "It's yours!")
	slow.gone(".line")
	slow.noNotice()
	s.wantBuyers(`["ann"]`)
}

func TestTheCardSaysWhenAllIsSetAsideAndOutlastsSleep(t *testing.T) {
	t.Parallel()
	s := newStorefront(t, saleYAML("drop", 2, "per_buyer", "2", "room", "{capacity: 1}"), func(s *site) {
		s.Extra = `texts: {en: {room_ahead: "<i>{count} before you"}}`
	})
	leave, next := s.holdTurn(""), s.lineUp("next", `{"quantity": 2}`)
	b := s.browser("ann")
	b.buy()
	b.see(".ahead", "<i>1 before you")
	b.see(".left", "1 left")
	b.see(".line", "Reloading gains nothing and loses nothing")
	leave()
	next.await("state", "admitted")
	b.see(".warning", "held for others")
	b.see(".stock", "2 left")
	b.gone(".left")

	s.set(onPoll, standAt(1999, 600))
	b.see(".wait", "about 10 min")
	s.set(onPoll, standAt(500, 121))
	b.see(".wait", "Likely wait: about 3 min")
	b.await(shown("progress")+".value", "0.75")
	b.fits("card-long")

	joins := s.tally(onJoin)
	s.set(onPoll, answerWith(http.StatusBadGateway))
	b.see(".warning", "Trying again")
	s.set(onPoll, askInAnHour)
	b.askNow()
	b.see(".ahead", "77 before you")
	b.sleep(func() {
		s.set(onPoll, nil)
		next.leave()
	})
	b.see(".order", "It's yours!")
	s.wantBuyers(`["ann"]`)
	if joins.Load() != 0 {
		t.Errorf("the card took %d more places", joins.Load())
	}
}

// A token that comes together with its pass lasts 5 s, which a slow network would use up.
func TestTheCardSendsItsTicketBackBeforeItTakesAToken(t *testing.T) {
	t.Parallel()
	s := newLinedStorefront(t)
	var life atomic.Int64
	s.set(onToken, func(w http.ResponseWriter, forward func(http.ResponseWriter)) {
		reply := httptest.NewRecorder()
		forward(reply)
		life.Store(int64(time.Until(gjson.Get(reply.Body.String(), "expires_at").Time())))
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
	b := s.browser("ann")
	b.buy()
	b.see(".order", "It's yours!")
	if got := time.Duration(life.Load()); got < time.Minute {
		t.Errorf("the token lasts %s of the pass's two minutes", got)
	}
}

func TestTheCardStaysForAReturnedUnit(t *testing.T) {
	t.Parallel()
	s := newLinedStorefront(t, "stock", "1")
	b := s.browser("ann")
	b.buy()
	b.see(".order", "It's yours!")

	s.visit(b, "bob").see(".buy", "Wait for a returned unit")
	b.buy()
	b.see(".warning", "Nothing is left")
	b.fits("card-sold-out")
	b.click(".leave")
	b.gone(".line")
	s.awaitRoomStatus("drop", "waiting", "0")
	b.buy()
	b.see(".warning", "Nothing is left")

	s.visit(b, "cy").see(".find", "Find my order")
	b.gone(".line")
	s.visit(b, "bob").see(".warning", "Nothing is left")
	s.changeOrder("cancel")
	b.see(".order", "It's yours!")
	s.wantBuyers(`["ann","bob"]`)
}

func TestTheCardTakesALostPlaceAgainButNotAMissedTurn(t *testing.T) {
	t.Parallel()
	s := newLinedStorefront(t)
	leave, b := s.holdTurn(""), s.browser("ann")
	b.buy()
	b.see(".ahead", "Ahead of you")
	s.losePlace(b, "forgotten")
	b.see(".ahead", "Ahead of you")
	s.losePlace(b, "missed")
	b.see(".warning", "You missed three turns")

	s.set(onToken, refuseWith(http.StatusConflict, "paused"))
	leave()
	b.see(".line", "It's your turn")
	b.endPlace()
	b.askNow()
	b.see(".notice", "Your turn ended without an order")

	// A refusal that will not change frees the units.
	s.set(onToken, refuseWith(http.StatusForbidden, "denied"))
	b.buy()
	b.see(".notice", "does not allow")
	b.gone(".line")
	s.awaitRoomStatus("drop", "inside", "0")
	s.wantBuyers(`[]`)
}

func TestTheSalesPageJoinsADrawThroughAChallenge(t *testing.T) {
	t.Parallel()
	b, s := newBrowser(t, "zh-CN"), newSite(t)
	s.Buyer = "{guest: true}"
	s.Sales = []string{saleYAML("drop", 5, "starts_at", timeYAML(time.Now().Add(90*time.Minute)), "room", "{stay: 2m"+standInProvider(t, room.Turnstile)+"}")}
	n := s.start()
	n.awaitState("drop", "upcoming")
	b.open(n.page("drop"))
	b.see(".buy", "参加抽签")
	b.buy()
	b.see(".line", "请完成验证")
	b.see(".solve", "I am a person")
	b.fits("card-challenge")
	b.solveChallenge()
	b.see(".draw", "距抽签还有 01:2")
	b.gone(".solve")
	b.fits("card-draw")
	n.awaitRoomStatus("drop", "waiting", "1")
}

func TestTheCardWaitsOnASecondSiteWithoutItsCookie(t *testing.T) {
	t.Parallel()
	var body string
	origin := embedder(t, httptest.NewServer, "elsewhere.test", &body)
	s := newStorefront(t, saleYAML("drop", 5, "room", "{capacity: 1}"), func(s *site) {
		s.Buyer, s.Extra = "{jwt: {secret: "+secret+"-jwt}}", fmt.Sprintf("cors: {origins: [%q]}", origin)
	})
	body = strings.Replace(widgetTags, "/_flash", s.URL+"/_flash", 1) +
		`<script>document.querySelector("flash-sale").bearer = ` + bearerOf("ann") + `</script>`
	leave, b := s.holdTurn(""), newBrowser(t, "en")
	b.open(origin)
	b.buy()
	s.awaitRoomStatus("drop", "waiting", "1")
	b.click(".leave")
	s.awaitRoomStatus("drop", "waiting", "0")
	b.buy()
	b.see(".ahead", "Ahead of you")
	b.reload()
	b.see(".ahead", "Ahead of you")

	b.setBearer(bearerOf("bob"))
	b.see(".buy", "Join the line")
	b.gone(".line")
	b.setBearer(bearerOf("ann"))
	b.see(".ahead", "Ahead of you")
	leave()
	b.see(".order", "It's yours!")
	s.wantBuyers(`["ann"]`)
}
