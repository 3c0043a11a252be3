package e2e

import (
	"encoding/base64"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
)

func TestTheFileThatInitWritesRunsADropWithNoEnvironment(t *testing.T) {
	for kind, newStore := range map[string]func(testing.TB) *site{
		"woocommerce": newEmbeddedSite, "vendure": newEmbeddedSite, "other": func(t testing.TB) *site { return newSite(t) },
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newStore(t)
			n := s.newNode()
			bare := func(arguments ...string) *exec.Cmd {
				command := exec.Command(binary(t), append(arguments, "-c", n.ConfigPath)...)
				command.Env, command.Dir = []string{}, t.TempDir()
				return command
			}
			output := func(arguments ...string) string {
				t.Helper()
				printed, err := bare(arguments...).CombinedOutput()
				if err != nil {
					t.Fatalf("%v: %v: %s", arguments, err, printed)
				}
				return string(printed)
			}
			flags := []string{"init", "--shop", s.Shop, "--kind", kind, "--listen", n.Address, "--admin-listen", n.AdminAddress}
			if s.redis != nil {
				flags = append(flags, "--redis", s.redis.URL())
			}
			code := regexp.MustCompile(`(?m)^fg1\.(\S+)\n`).FindStringSubmatch(output(flags...))
			if again := output("code"); code == nil || again != code[0] {
				t.Fatalf("init printed %q, and code %q", code, again)
			}
			connection, _ := base64.RawURLEncoding.DecodeString(code[1])
			field := func(name string) string { return gjson.GetBytes(connection, name).String() }
			output("check")
			serve := func() {
				n.Process = testkit.Start(t, bare("serve"))
				n.awaitLog(`"serving"`, 1)
			}
			serve()
			n.request(http.MethodGet, "/", "").is(t, http.StatusOK, "")

			terms := `{"title": "Sneaker", "price": "80.00", "currency": "EUR", "stock": 5, "sku": "SNK", "pay_within": "10m",
				"checkout_url": "/cart", "starts_at": ` + timeYAML(time.Now().Add(-time.Minute)) + `, "ends_at": ` + timeYAML(time.Now().Add(time.Hour)) + `}`
			testkit.Eventually(t, "the shop declares a sale", func() bool {
				return send(http.MethodPut, field("admin_url")+"/api/sales/drop", terms, "Authorization", "Bearer "+field("token")).Status/100 == 2
			})
			n.awaitState("drop", "open")
			signedIn, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"sub": "alice"}).SignedString([]byte(field("buyer_secret")))
			issued := n.request(http.MethodPost, "/_flash/sales/drop/tokens", "", "Cookie", "flashgate_buyer="+signedIn)
			n.purchase("drop", issued.get("token"), "").is(t, http.StatusAccepted, "")

			n.Signal(syscall.SIGHUP)
			n.awaitLog(`"reloaded"`, 1)
			n.Signal(syscall.SIGKILL)
			n.ExitCode(t)
			serve()
			n.awaitState("drop", "open")
			testkit.Eventually(t, "the order outlives the crash", func() bool { return strings.Contains(output("orders", "list", "drop"), "alice") })
			if beside, _ := filepath.Glob(filepath.Join(filepath.Dir(n.ConfigPath), "orders.db")); len(beside) != 1 {
				t.Error("the database is not beside the file")
			}
		})
	}
}
