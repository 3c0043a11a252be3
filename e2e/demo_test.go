package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
)

// demo is one `flashgate demo` process, known only by what it printed.
type demo struct {
	*testkit.Process
	folder             string // its working folder and its TMPDIR
	shop, admin, token string
	consoleLink        string
}

var demoAddresses = regexp.MustCompile(`Shop +(http://\S+)/\n +Console +((http://\S+)/#token=(\w+))\n(?s:.*)Ctrl-C`)

// startDemo leaves the draw out, so the sneaker's card is the first on the shop's page.
func startDemo(t *testing.T) *demo {
	t.Helper()
	return startDemoWith(t, "--draw-in", "0")
}

func startDemoWith(t *testing.T, flags ...string) *demo {
	t.Helper()
	d := &demo{folder: t.TempDir()}
	command := exec.Command(binary(t), append([]string{"demo", "--listen", "127.0.0.1:0"}, flags...)...)
	command.Dir, command.Env = d.folder, []string{"TMPDIR=" + d.folder}
	d.Process = testkit.Start(t, command)
	testkit.Eventually(t, "the demo prints its addresses", func() bool { return d.Exited() || demoAddresses.MatchString(d.Output()) })
	found := demoAddresses.FindStringSubmatch(d.Output())
	if found == nil {
		t.Fatal("the demo did not start")
	}
	d.shop, d.consoleLink, d.admin, d.token = found[1], found[2], found[3], found[4]
	return d
}

func (d *demo) api(method, path, body string) answer {
	return send(method, d.admin+"/api/"+path, body, "Authorization", "Bearer "+d.token)
}

func TestTheDemoSellsByItsPrintedLinesAndLeavesNothing(t *testing.T) {
	testkit.Program(t, "curl", "curl")
	d := startDemoWith(t)
	lines := regexp.MustCompile(`(?m)^.*curl .*$`).FindAllString(d.Output(), -1)
	script := exec.Command("sh", "-ec", strings.Join(lines, "\n"))
	script.Env = []string{"PATH=" + os.Getenv("PATH")}
	printed, err := script.CombinedOutput()
	if err != nil || gjson.GetBytes(printed, "state").Str != "queued" {
		t.Fatalf("%q printed %s, %v", lines, printed, err)
	}
	id := gjson.GetBytes(printed, "id").Str
	testkit.Eventually(t, "the shop has confirmed the order", func() bool {
		return d.api(http.MethodGet, "sales/sneaker/orders/"+id, "").get("payment_url") == "/pay/"+id
	})

	d.api(http.MethodPost, "sales/sneaker/orders/"+id+"/cancel", "").is(t, http.StatusOK, "")
	if late := send(http.MethodPost, d.shop+"/pay/"+id, ""); late.Status != http.StatusConflict {
		t.Errorf("paying for a cancelled order got %s", late)
	}
	send(http.MethodPost, d.admin+"/api/crowd", `{"sale_id":"sneaker"}`).is(t, http.StatusUnauthorized, "unauthenticated")
	d.api(http.MethodPost, "crowd", `{}`).is(t, http.StatusBadRequest, "bad_request")
	d.api(http.MethodPost, "crowd", `{"sale_id":"record"}`).is(t, http.StatusConflict, "conflict")
	d.api(http.MethodPost, "crowd", `{"sale_id":"sneaker"}`).is(t, http.StatusAccepted, "")
	d.api(http.MethodPost, "crowd", `{"sale_id":"sneaker"}`).is(t, http.StatusConflict, "conflict")

	if made, _ := os.ReadDir(d.folder); len(made) != 1 {
		t.Errorf("the demo made %v, want its one folder", made)
	}
	d.Signal(os.Interrupt)
	if code := d.ExitCode(t); code != 0 {
		t.Errorf("Ctrl-C ended the demo with %d", code)
	}
	if left, _ := os.ReadDir(d.folder); len(left) > 0 {
		t.Errorf("the demo left %v", left)
	}
	if strings.Count(d.Output(), d.token) != 1 {
		t.Error("the admin token was printed outside the console's link")
	}
}

func TestTheDemoRefusesADrawThatNobodyCouldJoin(t *testing.T) {
	t.Parallel()
	if _, stderr, code := run(t, "demo", "--listen", "127.0.0.1:0", "--draw-in", "1s"); code != 1 || !strings.Contains(stderr, "write a time from 3s to 1h") {
		t.Errorf("the demo ended with %d and printed %q", code, stderr)
	}
}

func TestTheDemoSaysWhatIsWrongWithItsAddress(t *testing.T) {
	taken := strings.TrimPrefix(startDemo(t).shop, "http://")
	for address, want := range map[string]string{taken: "already in use\nChoose another address with --listen", "8080": "--listen is"} {
		if stdout, stderr, code := run(t, "demo", "--listen", address); code != 1 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("--listen %s ended with %d and printed %q, %q", address, code, stdout, stderr)
		}
	}
}
