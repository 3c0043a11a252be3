package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"flashgate/internal/testkit"
)

// webKit is a session of Debian's WebKitGTK, driven by the WebDriver protocol.
type webKit struct {
	t   *testing.T
	url string
}

// startDisplay runs an X server, since WebKitGTK has no headless mode.
func startDisplay(t *testing.T) string {
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer read.Close()
	server := exec.Command(testkit.Program(t, "xvfb", "Xvfb"), "-displayfd", "3", "-nolisten", "tcp", "-screen", "0", "1280x900x24")
	server.ExtraFiles = []*os.File{write}
	testkit.Start(t, server)
	write.Close()
	number, err := bufio.NewReader(read).ReadString('\n')
	if err != nil {
		t.Fatalf("Xvfb named no display: %v", err)
	}
	return ":" + strings.TrimSpace(number)
}

func newWebKit(t *testing.T) *webKit {
	port := testkit.FreePort(t)
	driver := exec.Command(testkit.Program(t, "webkit2gtk-driver", "WebKitWebDriver"), "--host=127.0.0.1", "--port="+strconv.Itoa(port))
	driver.Env = []string{"DISPLAY=" + startDisplay(t), "HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "WEBKIT_DISABLE_COMPOSITING_MODE=1"}
	testkit.Start(t, driver)
	testkit.AwaitListener(t, testkit.Address(port))
	w := &webKit{t, "http://" + testkit.Address(port) + "/session"}
	w.url += "/" + w.call("", `{"capabilities": {}}`).get("value.sessionId")
	t.Cleanup(func() { send(http.MethodDelete, w.url, "") })
	return w
}

func (w *webKit) call(path, body string) answer {
	w.t.Helper()
	return send(http.MethodPost, w.url+path, body, "Content-Type", "application/json").is(w.t, http.StatusOK, "")
}

func (w *webKit) open(address string) {
	w.t.Helper()
	w.call("/url", fmt.Sprintf(`{"url": %q}`, address))
}

// await evaluates an expression until its text contains want.
func (w *webKit) await(expression, want string) (got string) {
	w.t.Helper()
	script := fmt.Sprintf(`{"script": %q, "args": []}`, "try { return String("+expression+") } catch { return '' }")
	testkit.Eventually(w.t, expression+" has "+want, func() bool {
		got = w.call("/execute/sync", script).get("value")
		return strings.Contains(got, want)
	})
	return got
}

func (w *webKit) click(selector string) {
	w.t.Helper()
	place := w.await(`((box) => JSON.stringify({type: "pointerMove", x: Math.round(box.x + box.width / 2), y: Math.round(box.y + box.height / 2)}))(`+
		shown(selector)+`.getBoundingClientRect())`, "pointerMove")
	w.call("/actions", `{"actions": [{"type": "pointer", "id": "mouse", "actions": [`+place+
		`, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]}]}`)
}

func TestAPurchaseInWebKit(t *testing.T) {
	s, w := newStorefront(t, saleYAML("drop", 0, "stock", "", "variants", "[{id: s, stock: 1}, {id: m, stock: 5}]")), newWebKit(t)
	w.open(s.URL + "/as/ann")
	w.open(s.URL + "/_flash/sales/drop/page")
	w.await("navigator.vendor", "Apple")
	w.await(shown(".find")+".innerText", "Find my order")
	w.click("[value=m]")
	w.click(`.buy[aria-disabled="false"]`)
	w.await(shown(".pay")+".href", s.URL+"/pay/")
	w.call("/refresh", "{}")
	w.await(shown(".order")+".innerText", "m × 1")
	s.wantBuyers(`["ann"]`)

	w.open(s.URL + "/as/")
	w.call("/back", "{}")
	w.await(shown(".sign-in")+".innerText", "Sign in to buy")
	w.await(shown(".order"), "undefined")
}
