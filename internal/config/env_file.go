package config

import (
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// assignment refuses typographic quotes, which would otherwise become part of a secret.
var assignment = regexp.MustCompile(`^(?:export\s+)?([A-Za-z_][A-Za-z0-9_]*)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'\p{Pi}\p{Pf}]\S*?)?)(?:\s+#.*)?$`)

// readEnvFile reads NAME=value lines. Its messages never quote a line, which holds a secret.
func readEnvFile(v *value) map[string]string {
	_, content := v.file()
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(content))
	if err != nil {
		v.failf("names a file that is not text; save it as UTF-8")
	}
	variables := map[string]string{}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		parts := assignment.FindStringSubmatch(line)
		if parts == nil {
			v.failf("names a file whose line %d is not NAME=value; write one to a line, and put a value with a space in straight quotes", i+1)
			break
		}
		if _, repeated := variables[parts[1]]; repeated {
			v.failf("names a file whose line %d sets %s again; keep one", i+1, parts[1])
		}
		variables[parts[1]] = parts[2] + parts[3] + parts[4]
	}
	return variables
}
