//go:build shops

package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
)

const (
	dropUnits     = 3
	dropCustomers = 8
	// manualStart is when the sale in the first release's manual starts.
	manualStart      = "2036-11-11 10:00"
	customerPassword = "a-password-for-tests"
	sneaker          = "/_flash/sales/sneaker"
)

// manualDrop is flashgate in front of a real shop, set up as that shop's page in the manual says.
type manualDrop struct {
	*node
	t       *testing.T
	origin  string // the shop's public address
	saleID  string // that customers ask for; "sneaker" until a plugin declares another
	variant string // of that sale
	token   string // the admin token
	devices atomic.Int64
}

func newManualDrop(t *testing.T, origin string) *manualDrop {
	s := &site{t: t, folder: t.TempDir(), redis: testkit.StartRedis(t)}
	d := &manualDrop{node: s.newNode(), t: t, origin: origin, saleID: "sneaker", token: adminToken}
	for name, value := range map[string]string{"FLASHGATE_SECRET": secret, "FLASHGATE_ADMIN_TOKEN": adminToken, "FLASHGATE_PAYMENT_TOKEN": paymentToken} {
		t.Setenv(name, value)
	}
	return d
}

// serveFromInit runs `flashgate init` for the shop, serves its file unedited, and returns the connection code.
func (d *manualDrop) serveFromInit(kind string, flags ...string) (code string) {
	d.t.Helper()
	printed := d.operate(0, "", append([]string{"init", "--kind", kind, "--shop", d.origin, "--listen", d.Address,
		"--admin-listen", d.AdminAddress, "--redis", d.site.redis.URL()}, flags...)...)
	if out := d.operate(0, "", "check"); strings.Contains(out, "warning") {
		d.t.Errorf("check says of the file that init wrote:\n%s", out)
	}
	secrets := readFile(d.t, strings.TrimSuffix(d.ConfigPath, ".yaml")+".env")
	d.saleID, d.token = "", regexp.MustCompile(`FLASHGATE_ADMIN_TOKEN=['"]?([\w-]+)`).FindStringSubmatch(secrets)[1]
	d.serve()
	return regexp.MustCompile(`(?m)^fg1\.\S+`).FindString(printed)
}

func (d *manualDrop) serve() {
	d.t.Helper()
	d.Process = testkit.Start(d.t, exec.Command(binary(d.t), "serve", "-c", d.ConfigPath))
	d.awaitLog(`"serving"`, 1)
	testkit.Eventually(d.t, "the sale is known", func() bool { return d.saleID == "" || d.sale(d.saleID).Status == http.StatusOK })
}

func (d *manualDrop) admin(method, path, body string) answer {
	return send(method, "http://"+d.AdminAddress+path, body, "Authorization", "Bearer "+d.token, "Content-Type", "application/json")
}

func (d *manualDrop) salePath() string  { return "/_flash/sales/" + d.saleID }
func (d *manualDrop) placePath() string { return "/_flash/rooms/" + d.saleID + "/place" }

// device is a browser without scripts, at an address of its own. Its requests go through flashgate, unless it is direct.
type device struct {
	drop    *manualDrop
	client  *http.Client
	address string
	direct  bool
}

func (d *manualDrop) newDevice() *device {
	number := d.devices.Add(1)
	jar, _ := cookiejar.New(nil)
	it := &device{drop: d, address: fmt.Sprintf("10.1.%d.%d", number/256, number%256)}
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		if !it.direct {
			address = d.Address
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	it.client = &http.Client{Jar: jar, Timeout: testkit.Timeout, Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true},
		CheckRedirect: func(next *http.Request, _ []*http.Request) error {
			if !strings.HasPrefix(next.URL.String(), d.origin+"/") {
				return http.ErrUseLastResponse
			}
			return nil
		}}
	return it
}

// send follows redirects within the shop. The answer's Content-Location is where they ended.
func (v *device) send(method, path, body string, headers ...string) answer {
	request, err := http.NewRequest(method, v.drop.origin+strings.TrimPrefix(path, v.drop.origin), strings.NewReader(body))
	if err != nil {
		return answer{Err: err}
	}
	request.Header.Set("X-Forwarded-For", v.address)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := v.client.Do(request)
	if err != nil {
		return answer{Err: err}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	response.Header.Set("Content-Location", response.Request.URL.RequestURI())
	return answer{Status: response.StatusCode, Header: response.Header, Body: string(text), Err: err}
}

func (v *device) open(path string) answer { return v.send(http.MethodGet, path, "") }

func (v *device) submit(path string, form url.Values) answer {
	return v.send(http.MethodPost, path, form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
}

// insist repeats a request to flashgate as its card does.
func (v *device) insist(t *testing.T, method, path, body string, headers ...string) (got answer) {
	t.Helper()
	testkit.Eventually(t, path+" is answered", func() bool {
		got = v.send(method, path, body, headers...)
		return got.Status != http.StatusServiceUnavailable && got.code() != "rate_limited"
	})
	return got
}

func (v *device) wish() string { return fmt.Sprintf(`{"variant": %q}`, v.drop.variant) }

func (v *device) join(t *testing.T) answer {
	t.Helper()
	return v.insist(t, http.MethodPost, v.drop.placePath(), v.wish()).is(t, http.StatusOK, "")
}

// enter makes an entry in a sale's raffle, as soon as that takes any.
func (v *device) enter(t *testing.T, sale string) {
	t.Helper()
	awaitText(t, `"entered"`, func() string { return v.insist(t, http.MethodPut, "/_flash/sales/"+sale+"/entry", "{}").Body })
}

// account is what the device's cookie tells flashgate of the customer.
func (v *device) account(t *testing.T) answer {
	t.Helper()
	shop, _ := url.Parse(v.drop.origin)
	for _, cookie := range v.client.Jar.Cookies(shop) {
		if cookie.Name == "flashgate_buyer" {
			claims, err := base64.RawURLEncoding.DecodeString(strings.Split(cookie.Value, ".")[1])
			return answer{Body: string(claims), Err: err}
		}
	}
	t.Fatal("the device has no cookie of flashgate's")
	return answer{}
}

// reservation is an order of flashgate's.
type reservation struct{ id, link string }

func (v *device) reserve(t *testing.T) reservation {
	t.Helper()
	token := v.insist(t, http.MethodPost, v.drop.salePath()+"/tokens", v.wish()).is(t, http.StatusCreated, "").get("token")
	id := v.insist(t, http.MethodPost, v.drop.salePath()+"/orders", "", "Flash-Token", token).get("id")
	v.drop.awaitOrder(v.drop.saleID, id, "confirmed")
	return reservation{id, v.insist(t, http.MethodGet, v.drop.salePath()+"/orders/"+id, "").get("payment_url")}
}

// draw has all devices join, brings the draw forward, and returns the reservations of those that win, by their index.
func (d *manualDrop) draw(t *testing.T, devices []*device) map[int]reservation {
	for _, each := range devices {
		each.join(t).has(t, "state", "before_draw")
	}
	d.edit(t, manualStart, timeYAML(time.Now().Add(3*time.Second)))
	return d.winners(t, devices)
}

// winners waits until each of the devices in the line has heard the outcome.
func (d *manualDrop) winners(t *testing.T, devices []*device) map[int]reservation {
	won, out := map[int]reservation{}, map[int]bool{}
	for deadline := time.Now().Add(testkit.Timeout); len(out) < len(devices); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("only %d of %d customers have heard the outcome", len(out), len(devices))
		}
		for i, each := range devices {
			if out[i] {
				continue
			}
			place := each.insist(t, http.MethodGet, d.placePath(), "").is(t, http.StatusOK, "")
			if place.get("state") == "admitted" {
				won[i], out[i] = each.reserve(t), true
			} else if place.get("sold_out") == "true" {
				each.insist(t, http.MethodDelete, d.placePath(), "")
				out[i] = true
			}
		}
	}
	if len(won) != dropUnits {
		t.Fatalf("%d customers won one of %d units", len(won), dropUnits)
	}
	return won
}

// restock adds a unit.
func (d *manualDrop) restock(t *testing.T) {
	t.Helper()
	sale := d.admin(http.MethodGet, "/api/sales/"+d.saleID, "")
	stock := gjson.Get(sale.Body, fmt.Sprintf(`variants.#(id==%q).total`, d.variant)).Int()
	arguments := []string{"sale", "restock", d.saleID, "--total", fmt.Sprint(stock + 1)}
	if d.variant != "" {
		arguments = append(arguments, "--variant", d.variant)
	}
	d.operate(0, "", arguments...)
}

// win gets the device a reservation after the draw.
func (v *device) win(t *testing.T) reservation {
	t.Helper()
	v.drop.restock(t)
	return v.winSpareUnit(t)
}

func (v *device) winSpareUnit(t *testing.T) reservation {
	t.Helper()
	v.join(t)
	testkit.Eventually(t, "the customer is let in", func() bool { return v.insist(t, http.MethodGet, v.drop.placePath(), "").get("state") == "admitted" })
	return v.reserve(t)
}

func (d *manualDrop) reservationNow(r reservation) answer {
	got := d.admin(http.MethodGet, "/api/sales/"+d.saleID+"/orders?id="+r.id, "")
	got.Body = got.get("orders.0")
	return got
}

// awaitReservation outlasts two runs of a job that runs each minute. It calls meanwhile between its looks.
func (d *manualDrop) awaitReservation(t *testing.T, r reservation, state, reference string, meanwhile ...func()) {
	t.Helper()
	for deadline := time.Now().Add(3 * testkit.Timeout); ; time.Sleep(250 * time.Millisecond) {
		got := d.reservationNow(r)
		if got.get("state") == state && got.get("reference") == reference {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("want a reservation that is %s under %q, and have %s", state, reference, got)
		}
		for _, step := range meanwhile {
			step()
		}
	}
}

// wantSold compares the shop's paid units with flashgate's, and runs the audit.
func (d *manualDrop) wantSold(t *testing.T, paidInShop int64) {
	t.Helper()
	if paid := gjson.Get(d.admin(http.MethodGet, "/api/sales/"+d.saleID+"/orders?state=paid", "").Body, "orders.#").Int(); paid != paidInShop {
		t.Errorf("flashgate has %d paid units, and the shop %d", paid, paidInShop)
	}
	d.operate(0, "", "sale", "audit", d.saleID)
}

func wantText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Fatalf("want %q in %.3000s", want, got)
		}
	}
}

// multipartForm takes pairs of a name and a value. A value that starts as a zip does is sent as a file.
func multipartForm(pairs ...string) (body, contentType string) {
	var text strings.Builder
	form := multipart.NewWriter(&text)
	for i := 0; i < len(pairs); i += 2 {
		if strings.HasPrefix(pairs[i+1], "PK\x03\x04") {
			file, _ := form.CreateFormFile(pairs[i], "upload.zip")
			_, _ = io.WriteString(file, pairs[i+1])
		} else {
			_ = form.WriteField(pairs[i], pairs[i+1])
		}
	}
	_ = form.Close()
	return text.String(), form.FormDataContentType()
}

// edit changes the running gateway's file.
func (d *manualDrop) edit(t *testing.T, old, replacement string) {
	text := readFile(t, d.ConfigPath)
	wantText(t, text, old)
	d.writeText(t, strings.Replace(text, old, replacement, 1))
}
