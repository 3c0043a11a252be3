package e2e

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	"flashgate/internal/testkit"
)

const onLeave = "DELETE place"

// tapOnSight has the page note, as a control appears, whether a tap on it would reach it. A test's own tap could come too late.
func (b *browser) tapOnSight(selector string) (reached func() bool) {
	b.t.Helper()
	b.eval(`window.reached = undefined; new MutationObserver((_, observer) => {
		const control = ` + shown(selector) + `;
		if (!control) return;
		observer.disconnect();
		control.scrollIntoView({block: "center"});
		const box = control.getBoundingClientRect();
		window.reached = control.getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2) === control;
	}).observe(` + shown(".card") + `, {subtree: true, attributes: true})`)
	return func() bool { return b.await(`typeof reached + " " + reached`, "boolean") == "boolean true" }
}

func TestADoubleTapOnTheCardUndoesNothing(t *testing.T) {
	t.Parallel()
	s := newLinedStorefront(t)
	s.holdTurn("")
	b := s.browser("ann")
	b.do(chromedp.EmulateViewport(390, 844))
	b.see(".buy", "Join the line")
	leaves := b.tapOnSight(".leave")
	b.buy()
	if leaves() {
		t.Error("a second tap on Join leaves the line")
	}
	s.awaitRoomStatus("drop", "waiting", "1")

	joins := b.tapOnSight(".buy")
	b.click(".leave")
	if joins() {
		t.Error("a second tap on Leave joins again")
	}
	s.awaitRoomStatus("drop", "waiting", "0")
}

func TestLeavingTheLineHoldsOnEveryDevice(t *testing.T) {
	t.Parallel()
	s := newLinedStorefront(t)
	s.holdTurn("")
	phone, laptop := s.browser("ann"), s.browser("ann")
	for _, b := range []*browser{phone, laptop} {
		b.buy()
		b.see(".ahead", "Ahead of you")
	}
	joins := s.tally(onJoin)
	s.set(onLeave, unavailable)
	phone.click(".leave")
	phone.hurry()
	s.awaitRefusals(onLeave, 4)
	s.set(onLeave, nil)
	laptop.see(".notice", "You have left the line")
	laptop.see(".buy", "Join the line")
	if joins.Load() != 0 {
		t.Errorf("the laptop took %d more places", joins.Load())
	}
}

func TestTheCardBuysWhatIsSelected(t *testing.T) {
	t.Parallel()
	s := newLinedStorefront(t, "stock", "", "variants", "[{id: s, title: Small, stock: 2}, {id: m, title: Medium, stock: 2}, {id: l, title: Large, stock: 2}]")
	leave, b := s.holdTurn(`{"variant": "m"}`), s.browser("ann")
	b.click("[value=m]")
	b.buy()
	b.see(".wish", "Medium")

	s.set(onJoin, refuseWith(http.StatusConflict, "conflict"))
	b.click("[value=l]")
	b.see(".notice", "did not work")
	b.await(shown("[value=m]")+".checked", "true")

	// The buyer chooses again while a change is on its way.
	arrived, release := s.hold(t, onJoin)
	b.click("[value=s]")
	testkit.Eventually(t, "the change is on its way", arrived)
	b.click("[value=l]")
	release()
	b.see(".wish", "Large")
	leave()
	b.see(".order", "Large × 1")
}

func TestATurnThatOvertakesAChangeBuysOnlyOnAClick(t *testing.T) {
	t.Parallel()
	s := newLinedStorefront(t, "stock", "", "variants", twoSizes)
	leave, b := s.holdTurn(`{"variant": "m"}`), s.browser("ann")
	b.click("[value=m]")
	b.buy()
	b.see(".wish", "Medium")
	tokens := s.tally(onToken)
	s.set(onJoin, unavailable)
	b.click("[value=s]")
	leave()
	b.see(".line", "It's your turn")
	s.set(onJoin, refuseWith(http.StatusConflict, "not_enough_stock"))
	b.see(".line", "your new choice is not free")
	b.await(shown("[value=m]")+".checked", "true")
	b.fits("card-late-change")
	if tokens.Load() != 0 {
		t.Error("the card began to buy what is no longer selected")
	}
	s.set(onJoin, nil)
	b.buy()
	b.see(".order", "Medium × 1")
}
