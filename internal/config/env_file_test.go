package config

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func parseWithEnvFile(t *testing.T, variables string) (*Config, error) {
	t.Helper()
	folder := t.TempDir()
	if variables != "" {
		writeFile(t, filepath.Join(folder, "shop.env"), variables)
	}
	const text = "listen: :8080\nshop: http://127.0.0.1:3000\nbuyer: {jwt: {secret: \"${SIGNING}\"}}\nenv_file: shop.env\n"
	return Parse(filepath.Join(folder, "shop.yaml"), []byte(text))
}

func TestEnvFileWinsOverTheEnvironment(t *testing.T) {
	t.Setenv("SIGNING", "from-the-shell")
	inUTF16 := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("SIGNING=é\r\n"))
	for variables, want := range map[string]string{
		"OTHER=\n": "from-the-shell", "SIGNING=a=b#c${D}": "a=b#c${D}", "\ufeff# note\r\n\r\n export SIGNING = a # note\r\n": "a",
		`SIGNING="a # 'b'"`: "a # 'b'", `SIGNING=' a\n'`: ` a\n`, inUTF16: "é",
	} {
		if got, err := parseWithEnvFile(t, variables); err != nil || got.Buyer.JWT.Secret != want {
			t.Errorf("%q gave %+v, %v; want %q", variables, got, err, want)
		}
	}
}

func TestAMistakeInEnvFileIsNamedOnceAndNeverQuoted(t *testing.T) {
	for variables, want := range map[string]string{
		"": "cannot be read", "# note\n" + hidden: "line 2 is not NAME=value", "SIGNING: " + hidden: "line 1", `SIGNING="` + hidden: "line 1",
		"SIGNING=a " + hidden: "line 1", "SIGNING=“" + hidden + "”": "line 1", "SIGNING=a\nSIGNING=" + hidden: "line 2 sets SIGNING again",
		"OTHER=" + hidden: "add the line SIGNING=VALUE",
	} {
		_, err := parseWithEnvFile(t, variables)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), hidden) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q gave %v; want only %q", variables, err, want)
		}
	}
}
