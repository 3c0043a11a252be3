package cli

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"flashgate/cli/setup"
	"flashgate/internal/config"
)

var codeLine = regexp.MustCompile(`(?m)^fg1\.([\w-]+)$`)

// runInit types the answers, and returns what init printed on standard output.
func runInit(ctx context.Context, answers io.Reader, arguments ...string) (string, error) {
	var out strings.Builder
	command := initCommand()
	command.SilenceUsage = true
	command.SetArgs(append([]string{}, arguments...))
	command.SetIn(answers)
	command.SetOut(&out)
	command.SetErr(io.Discard)
	err := command.ExecuteContext(ctx)
	return out.String(), err
}

// mustInit runs in a new folder.
func mustInit(t *testing.T, answers string, arguments ...string) (printed string, connection setup.Connection) {
	t.Helper()
	t.Chdir(t.TempDir())
	printed, err := runInit(t.Context(), strings.NewReader(answers), arguments...)
	if err != nil {
		t.Fatal(err)
	}
	return printed, connectionIn(t, printed)
}

func connectionIn(t *testing.T, printed string) (connection setup.Connection) {
	t.Helper()
	codes := codeLine.FindAllStringSubmatch(printed, -1)
	if len(codes) != 1 {
		t.Fatalf("want one code alone on its line, got:\n%s", printed)
	}
	text, err := base64.RawURLEncoding.DecodeString(codes[0][1])
	if err != nil || json.Unmarshal(text, &connection) != nil {
		t.Fatalf("cannot read the code %s", codes[0][0])
	}
	return connection
}

func mustLoad(t *testing.T, path string) *config.Config {
	t.Helper()
	settings, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func TestInitKeepsEverySecretOutOfTheFile(t *testing.T) {
	const redis = "redis://:hunter2$x@127.0.0.1:6379"
	for _, kind := range []string{"woocommerce", "vendure", "other"} {
		const path = "my shop: ${é} #1.yml"
		printed, connection := mustInit(t, "", "--shop", "3000", "--kind", kind, "--redis", redis, "-c", path)
		settings := mustLoad(t, path)
		want := setup.Connection{AdminURL: "http://127.0.0.1:9090", Token: settings.Admin.Tokens[0].Token, BuyerSecret: settings.Buyer.JWT.Secret}
		if connection != want || settings.Redis.URL != redis || settings.Buyer.JWT.Cookie != "flashgate_buyer" {
			t.Errorf("%s: the code has %+v, want %+v; Redis is %s", kind, connection, want, settings.Redis.URL)
		}
		text, _ := os.ReadFile(path)
		seen := map[string]bool{}
		for _, secret := range []string{settings.Secrets[0], settings.Admin.Token, want.Token, want.BuyerSecret, "hunter2"} {
			if seen[secret] || strings.Contains(string(text)+printed, secret) {
				t.Errorf("%s: %s is used twice, or shows in the file or the output", kind, secret)
			}
			seen[secret] = true
		}
		if secrets, err := os.Stat("my shop: ${é} #1.env"); err != nil || secrets.Mode() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s: the secrets' file is %v, %v", kind, secrets, err)
		}
	}
}

func TestInitAsksUntilAnAnswerWorks(t *testing.T) {
	_, connection := mustInit(t, "my shop\r\n\r\n10.0.0.7:3000\r\nmagento\r\n Vendure \r\nwww.shop.example/en\r\n10.0.0.5:9191")
	settings := mustLoad(t, "flashgate.yaml")
	if settings.Shop[0].String() != "http://10.0.0.7:3000" || settings.Admin.Listen != "10.0.0.5:9191" ||
		connection.AdminURL != "http://10.0.0.5:9191" || connection.Storefront != "https://www.shop.example" {
		t.Errorf("got the shop %s, the listener %s and %+v", settings.Shop[0], settings.Admin.Listen, connection)
	}
}

func TestInitSaysWhatAShopElsewhereNeeds(t *testing.T) {
	for flags, want := range map[string]string{
		"":                                     "works only for a shop on this machine",
		"--admin-listen :9090":                 "works only for a shop on this machine",
		"--admin-url flashgate.shop.example":   "pass that on to http://127.0.0.1:9090",
		"--admin-url http://203.0.113.7:9090/": "unencrypted",
	} {
		printed, _ := mustInit(t, "", strings.Fields("--shop 10.0.0.7 --kind other "+flags)...)
		if !strings.Contains(printed, want) || !strings.Contains(printed, "docs/checkout.md") {
			t.Errorf("with %q, want %q in:\n%s", flags, want, printed)
		}
	}
}

func TestInitLeavesTheShopItsPort(t *testing.T) {
	mustInit(t, "", "--shop", "localhost:8080", "--kind", "vendure", "--storefront", "localhost:8081")
	if listen := mustLoad(t, "flashgate.yaml").Listen; listen != "127.0.0.1:8082" {
		t.Errorf("it listens on %s", listen)
	}
}

func TestAFailedInitLeavesTheFolderAsItWas(t *testing.T) {
	const good = "--shop 3000 --kind other "
	for _, c := range []struct{ existing, answers, flags, want string }{
		{"flashgate.yaml", "", good, "flashgate.yaml exists"},
		{"flashgate.env", "", good, "flashgate.env exists"},
		{"", "", "", "give --shop"},
		{"", "3000\n", "", "give --kind"},
		{"", strings.Repeat("y\n", 100), "--shop 3000", "give --kind"},
		{"", strings.Repeat("x", 1<<20), "", "cannot read the answer"},
		{"", "", "--shop https://ann:hunter2@shop.example --kind other", "--shop: the address cannot have a user"},
		{"", "", good + "--listen :3000", "the shop's own address"},
		{"", "", good + "--listen 7000 --admin-listen 7000", "same port"},
		{"", "", good + "--redis redis://:hunter2#@127.0.0.1", "redis.url is not a URL"},
		{"", "", good + "-c missing/shop.yaml", "cannot create"},
		{"", "", good + "-c shop.env", "-c must name"},
	} {
		t.Chdir(t.TempDir())
		if c.existing != "" {
			if err := os.WriteFile(c.existing, []byte("mine"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		printed, err := runInit(t.Context(), strings.NewReader(c.answers), strings.Fields(c.flags)...)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") || printed != "" {
			t.Errorf("%q printed %q and gave %v; want %q", c.flags, printed, err, c.want)
		}
		files, _ := filepath.Glob("*")
		if kept, _ := os.ReadFile(c.existing); strings.Join(files, " ") != c.existing || c.existing != "" && string(kept) != "mine" {
			t.Errorf("%q left %v", c.flags, files)
		}
	}
}

func TestCtrlCEndsAQuestion(t *testing.T) {
	t.Chdir(t.TempDir())
	silence, keyboard := io.Pipe()
	defer keyboard.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if _, err := runInit(ctx, silence); err == nil || !strings.Contains(err.Error(), "interrupted") {
		t.Errorf("got %v", err)
	}
}

func TestCodeFollowsTheFile(t *testing.T) {
	_, connection := mustInit(t, "", "--shop", "3000", "--kind", "other", "--admin-url", "https://shop.example/flashgate/")
	code := func(arguments ...string) string {
		var out strings.Builder
		Run(append([]string{"code"}, arguments...), &out, &out)
		return out.String()
	}
	if got := code(); got != connection.Code()+"\n" || connection.AdminURL != "https://shop.example/flashgate" {
		t.Errorf("got %s, want the code of %+v", got, connection)
	}

	text, _ := os.ReadFile("flashgate.yaml")
	second := "  tokens:\n    - {name: second, role: shop, token: the-second-shops-token}\n"
	if err := os.WriteFile("flashgate.yaml", []byte(strings.Replace(string(text), "  tokens:\n", second, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := code(); !strings.Contains(got, "give --name with one of admin.tokens: second, shop") {
		t.Errorf("with two tokens, got %s", got)
	}
	if got := connectionIn(t, code("--name", "second")); got.Token != "the-second-shops-token" {
		t.Errorf("got %+v", got)
	}
}
