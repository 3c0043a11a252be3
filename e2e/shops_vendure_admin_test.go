//go:build shops

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"flashgate/internal/testkit"
)

// vendureAdmin is the owner in Vendure's prebuilt admin.
type vendureAdmin struct {
	*browser
	address string
}

func (v *vendure) openAdmin(t *testing.T) vendureAdmin {
	a := vendureAdmin{newBrowser(t, "en"), v.origin + "/admin"}
	a.open(a.address + "/login")
	a.set("#login_username", "admin")
	a.enter("#login_password", customerPassword)
	a.await(`location.pathname.endsWith("/login")`, "false")
	return a
}

// customField selects a part of a custom field's control.
func customField(name, part string) string {
	return fmt.Sprintf(`.form-group:has(> label[for=%q]) %s`, name, part)
}

func (a vendureAdmin) visit(path, field string) {
	a.t.Helper()
	a.open(a.address + path)
	a.find(customField(field, "vdr-dynamic-form-input"))
}

func (a vendureAdmin) openProduct(id string) {
	a.t.Helper()
	a.visit("/catalog/products/"+id, "flashgateStatus")
}

func (a vendureAdmin) openVariant(product, id string) {
	a.t.Helper()
	a.visit("/catalog/products/"+product+"/variants/"+id, "flashgateUnits")
}

// save waits for the notice that follows.
func (a vendureAdmin) save() {
	a.t.Helper()
	a.click("vdr-ab-right .btn-primary")
	a.await(`[...document.querySelectorAll("vdr-notification")].map((each) => each.innerText)`, "Updated")
}

// choose picks the option of a list that has the text or the value.
func (a vendureAdmin) choose(selector, option string) {
	a.t.Helper()
	a.await(fmt.Sprintf(`((list) => {
		[...list.options].find(({text, value}) => text.trim() === %[1]q || value === %[1]q).selected = true;
		return list.dispatchEvent(new Event("change"));
	})(%s)`, option, shown(selector)), "true")
}

// pickDay sets a field to a day counted from today. The calendar keeps the time of day.
func (a vendureAdmin) pickDay(field string, days int) {
	a.t.Helper()
	year, month, day := time.Now().AddDate(0, 0, days).Date()
	a.click(customField(field, ".calendar-button"))
	a.choose(".year-select select", fmt.Sprint(year))
	a.choose(".month-select select", fmt.Sprint(int(month)))
	a.await(fmt.Sprintf(`(document.querySelectorAll(".day-cell.current-month")[%d].click(), "picked")`, day-1), "picked")
	a.await(shown(customField(field, "input"))+".value", fmt.Sprintf("%s %d, %d", month.String()[:3], day, year))
	a.eval(shown(".datetime-picker") + `.dispatchEvent(new KeyboardEvent("keydown", {key: "Escape"}))`)
	a.gone(".datetime-picker")
}

// awaitState reloads the product's page until the drop's state has the text.
func (a vendureAdmin) awaitState(product, text string) {
	a.t.Helper()
	var state string
	defer func() {
		if a.t.Failed() {
			a.t.Logf("the state is %q", state)
		}
	}()
	testkit.Eventually(a.t, "the drop's state has "+text, func() bool {
		a.openProduct(product)
		state = a.await(`"is " + (`+shown(customField("flashgateStatus", "textarea"))+`.value || undefined).trim()`, "is ")
		return strings.Contains(state, text)
	})
}

// refundLine refunds one unit of an order's line, and returns it to stock.
func (a vendureAdmin) refundLine(order string, row int) {
	a.t.Helper()
	a.open(a.address + "/orders/" + order)
	a.click("vdr-ab-right vdr-action-bar-dropdown-menu button")
	a.click(".cdk-overlay-container button:has(.is-error)")
	line := fmt.Sprintf(".refund-wrapper tbody tr:nth-of-type(%d) ", row)
	a.set(line+"input[type=number]", "1")
	// The dialog slides in, so the mouse could miss.
	a.await(`((box) => (box.checked || box.click(), box.checked))(document.querySelector("`+line+`.cancel-checkbox-wrapper input"))`, "true")
	a.set(".refund-wrapper ng-select input", "Returned")
	a.await(`(`+shown(".ng-option")+`.click(), "chosen")`, "chosen")
	// The button is disabled until the dialog has taken the reason in, and it may still be moving.
	a.await(`((button) => button.disabled ? "disabled" : (button.click(), "clicked"))(`+shown(".modal-buttons .btn-primary")+`)`, "clicked")
	a.gone(".refund-wrapper")
}
