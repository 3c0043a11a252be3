package ledger

import (
	"cmp"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"flashgate/internal/cafile"
	"flashgate/internal/urloption"
)

func connectMySQL(address string) (*sql.DB, []string, error) {
	parsed, err := parseURL(address)
	if err != nil {
		return nil, nil, err
	}
	settings := mysql.NewConfig()
	settings.Net, settings.Addr = "tcp", net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "3306"))
	settings.User, settings.DBName = parsed.User.Username(), strings.TrimPrefix(parsed.Path, "/")
	settings.Passwd, _ = parsed.User.Password()
	settings.ParseTime, settings.InterpolateParams, settings.Timeout = true, true, connectTimeout
	// After a failover the old server answers, but only reads; this drops such connections.
	settings.RejectReadOnly = true
	// The driver would print each broken connection to stderr; the caller gets the error as well.
	settings.Logger = &mysql.NopLogger{}
	if settings.DBName == "" {
		return nil, nil, errors.New("name the database, as in mysql://HOST:PORT/DATABASE")
	}
	if err := settings.Apply(mysql.Charset("utf8mb4", ""), mysql.AddParam("wait_timeout", strconv.Itoa(silenceSeconds))); err != nil {
		return nil, nil, err
	}
	warnings, err := readMySQLOptions(settings, parsed)
	if err != nil {
		return nil, nil, err
	}
	connector, err := mysql.NewConnector(settings)
	if err != nil {
		return nil, nil, err
	}
	return sql.OpenDB(connector), warnings, nil
}

// readMySQLOptions knows each option, since the driver would send any other to the server as a SET statement.
func readMySQLOptions(settings *mysql.Config, parsed *url.URL) (warnings []string, err error) {
	if _, err := url.ParseQuery(parsed.RawQuery); err != nil {
		return nil, errors.New("write its options as ?NAME=VALUE&NAME=VALUE")
	}
	var mode, impliedMode, caFile string
	seen := map[string]bool{}
	for _, option := range urloption.List(parsed.RawQuery) {
		name, value := foldName(option.Name), option.Value
		if name == "tls" {
			name = "sslmode"
		}
		if seen[name] {
			warnings = append(warnings, ignored(option.Name, "an earlier option says the same thing, and that one counts"))
			continue
		}
		seen[name] = true
		switch name {
		case "sslmode":
			mode = value
		case "sslaccept", "ssl":
			if impliedMode, err = impliedMySQLMode(name, value); err != nil {
				return nil, err
			}
		case "sslca":
			caFile = value
		case "socket":
			settings.Net, settings.Addr = "unix", value
		case "connecttimeout":
			warnings = append(warnings, ignored(option.Name, "flashgate sets its own time-outs"))
		default:
			why := whyForeign(name)
			if why == "" {
				return nil, fmt.Errorf("the option %q is unknown; the options are ssl-mode, ssl-ca and socket", option.Label)
			}
			warnings = append(warnings, ignored(option.Name, why))
		}
	}
	if mode != "" && impliedMode != "" {
		return nil, errors.New("both ssl-mode and ssl or sslaccept say how to use TLS; keep only ssl-mode")
	}
	return warnings, secureMySQL(settings, parsed.Hostname(), cmp.Or(mode, impliedMode), caFile)
}

// impliedMySQLMode reads the ways in which URLs for Prisma and for Node's driver ask for TLS.
func impliedMySQLMode(name, value string) (string, error) {
	if name == "sslaccept" {
		acceptsAny, err := acceptsAnyCertificate(value)
		if acceptsAny {
			return "REQUIRED", nil
		}
		return "VERIFY_IDENTITY", err
	}
	switch strings.ReplaceAll(value, " ", "") {
	case "true", `{"rejectUnauthorized":true}`:
		return "VERIFY_IDENTITY", nil
	case `{"rejectUnauthorized":false}`:
		return "REQUIRED", nil
	case "false":
		return "DISABLED", nil
	}
	return "", errors.New("the option ssl has an unknown value; in its place write ssl-mode=VERIFY_IDENTITY")
}

// secureMySQL takes the modes of MySQL's own clients, and the driver's words for them.
func secureMySQL(settings *mysql.Config, host, mode, caFile string) error {
	if mode == "" && caFile != "" {
		mode = "VERIFY_CA"
	}
	switch strings.ToUpper(mode) {
	case "DISABLED", "FALSE":
	case "", "PREFERRED":
		settings.TLSConfig = "preferred"
	case "REQUIRED", "SKIP-VERIFY":
		settings.TLSConfig = "skip-verify"
	case "VERIFY_CA", "VERIFY_IDENTITY", "TRUE":
		settings.TLS = &tls.Config{ServerName: host}
	default:
		return errors.New("the option ssl-mode has an unknown value; write DISABLED, PREFERRED, REQUIRED or VERIFY_IDENTITY")
	}
	if caFile == "" {
		return nil
	}
	if settings.TLS == nil {
		return errors.New("ssl-ca has no effect with this ssl-mode; write ssl-mode=VERIFY_IDENTITY")
	}
	roots, err := cafile.Read(caFile)
	if err != nil {
		return fmt.Errorf("ssl-ca: %w", err)
	}
	settings.TLS.RootCAs = roots
	return nil
}
