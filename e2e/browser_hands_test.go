package e2e

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// hands work a page's controls in one way, so that a test can do the same job in each.
type hands interface {
	press(selector string)
	write(selector, text string)
	// pick sets a field whose keys depend on the system, such as a date.
	pick(selector, value string)
	// choose selects a radio button.
	choose(selector string)
	// check fails the test if the page is not accessible, or scrolls sideways.
	check(name string)
}

// withEachHands runs a job with the mouse at a desk, and with the keyboard alone at 360 px.
func withEachHands(t *testing.T, job func(*testing.T, *browser, hands)) {
	t.Parallel()
	t.Run("mouse", func(t *testing.T) {
		t.Parallel()
		b := newBrowser(t, "en")
		job(t, b, mouse{b})
	})
	t.Run("keyboard at 360 px", func(t *testing.T) {
		t.Parallel()
		b := newBrowser(t, "en")
		b.do(chromedp.EmulateViewport(360, 740))
		job(t, b, keyboard{b})
	})
}

type mouse struct{ *browser }

func (m mouse) press(selector string)       { m.t.Helper(); m.click(selector) }
func (m mouse) choose(selector string)      { m.t.Helper(); m.click("label:has(" + selector + ")") }
func (m mouse) pick(selector, value string) { m.t.Helper(); m.set(selector, value) }
func (m mouse) check(name string)           { m.t.Helper(); m.fits(name) }

func (m mouse) write(selector, text string) {
	m.t.Helper()
	m.click(selector)
	m.eval("document.activeElement.select()")
	m.do(chromedp.KeyEvent(text))
}

type keyboard struct{ *browser }

// tabTo waits for a control, and presses Tab or Shift+Tab until it has the focus.
func (k keyboard) tabTo(selector string) {
	k.t.Helper()
	k.await(fmt.Sprintf(`!%s.matches(":disabled, [aria-disabled=true]")`, shown(selector)), "true")
	for range 200 {
		switch k.await(fmt.Sprintf(`((target, root = target.getRootNode(), active = root.activeElement ?? document.activeElement) => target === active ? "there"
			: (root.activeElement ? target : root.host ?? target).compareDocumentPosition(active) & Node.DOCUMENT_POSITION_FOLLOWING ? "before" : "after")(%s)`, shown(selector)), "") {
		case "there":
			return
		case "before":
			k.do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(kb.ModifierShift)))
		default:
			k.do(chromedp.KeyEvent(kb.Tab))
		}
	}
	k.t.Fatalf("the keyboard does not reach %s", selector)
}

func (k keyboard) press(selector string) {
	k.t.Helper()
	k.tabTo(selector)
	if k.await(shown(selector)+".localName", "") == "input" {
		k.do(chromedp.KeyEvent(" "))
	} else {
		k.do(chromedp.KeyEvent(kb.Enter))
	}
}

func (k keyboard) write(selector, text string) {
	k.t.Helper()
	k.tabTo(selector)
	k.eval("document.activeElement.select()")
	k.do(chromedp.KeyEvent(text))
}

func (k keyboard) pick(selector, value string) {
	k.t.Helper()
	k.tabTo(selector)
	k.set(selector, value)
}

// Tab stops once in a group of radio buttons, and the arrows move within it.
func (k keyboard) choose(selector string) {
	k.t.Helper()
	k.press("fieldset:has(" + selector + ") :checked, fieldset:has(" + selector + "):not(:has(:checked)) input")
	for range 20 {
		if k.await(shown(selector)+".checked", "") == "true" {
			return
		}
		k.do(chromedp.KeyEvent(kb.ArrowDown))
	}
	k.t.Fatalf("the arrows do not reach %s", selector)
}

func (k keyboard) check(name string) {
	k.t.Helper()
	k.accessible(name)
	k.await("document.documentElement.scrollWidth <= innerWidth", "true")
}
