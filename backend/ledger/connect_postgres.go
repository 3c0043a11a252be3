package ledger

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"flashgate/internal/urloption"
)

// pgxOptions are those that pgx reads itself. It sends any other to the server as a setting.
var pgxOptions = strings.Fields(`host port dbname database user password passfile service servicefile connect_timeout
	sslmode sslkey sslcert sslcertmode sslrootcert sslnegotiation sslpassword sslsni krbspn krbsrvname
	min_protocol_version max_protocol_version channel_binding require_auth`)

// commonSettings are those that every PostgreSQL has, and that URLs often carry.
var commonSettings = strings.Fields(`application_name options search_path role client_encoding timezone datestyle
	statement_timeout lock_timeout idle_in_transaction_session_timeout synchronous_commit work_mem extra_float_digits
	tcp_user_timeout tcp_keepalives_idle tcp_keepalives_interval tcp_keepalives_count`)

var settingName = regexp.MustCompile(`^[\pL_][\pL\d_$.]*$`)

func connectPostgres(address string) (*sql.DB, []string, error) {
	parsed, err := parseURL(address)
	if err != nil {
		return nil, nil, err
	}
	var read postgresOptions
	for _, option := range urloption.List(parsed.RawQuery) {
		if err := read.add(option); err != nil {
			return nil, nil, err
		}
	}
	if parsed.RawQuery, err = read.query(); err != nil {
		return nil, nil, err
	}
	// Written out again, a bare @ in the password is encoded; pgx would take the rest of it for the host.
	settings, err := pgx.ParseConfig(parsed.String())
	if err != nil {
		return nil, nil, explainPgx(err)
	}
	settings.ConnectTimeout = cmp.Or(settings.ConnectTimeout, connectTimeout)
	// No prepared statements: a plan made while a table was empty would be kept through the rush.
	settings.DefaultQueryExecMode = pgx.QueryExecModeExec
	return openFollowingFailover(settings), read.warnings, nil
}

// postgresOptions sorts a URL's options into those that go on to pgx and those that do not.
type postgresOptions struct {
	kept, warnings []string
	verify         bool
}

func (p *postgresOptions) add(option urloption.Option) error {
	name, value := option.Name, option.Value
	why := cmp.Or(whyNotForPgx(name, value), whyForeign(name))
	switch {
	case option.Malformed || strings.Count(option.Raw, "=") > 1:
		return fmt.Errorf("the option %s cannot be read; write NAME=VALUE, and percent-encode & = and %% in a value", option.Label)
	case fixForPgx(name, value) != "":
		return fmt.Errorf("the option %s cannot work as given; %s", name, fixForPgx(name, value))
	case name == "sslaccept":
		acceptsAny, err := acceptsAnyCertificate(value)
		if p.verify = !acceptsAny; acceptsAny {
			p.warnings = append(p.warnings, ignored(name, "sslmode says whether the certificate is checked"))
		}
		return err
	case why != "":
		p.warnings = append(p.warnings, ignored(name, why))
		return nil
	case slices.Contains(pgxOptions, name), name == "ssl", name == "target_session_attrs":
	case slices.Contains(commonSettings, strings.ToLower(name)):
	case !settingName.MatchString(name):
		return fmt.Errorf("the option %s is unknown; PostgreSQL's have no hyphen, as in sslmode=verify-full", option.Label)
	default:
		// Which settings there are depends on the server's version and extensions.
		p.warnings = append(p.warnings, fmt.Sprintf(
			"orders.database's option %s goes to the server as a setting; one that has no such setting refuses every connection", option.Label))
	}
	p.kept = append(p.kept, option.Raw)
	return nil
}

func (p *postgresOptions) query() (string, error) {
	if p.verify {
		if slices.Contains(p.kept, "sslmode=disable") {
			return "", errors.New("the options sslaccept=strict and sslmode=disable contradict each other; remove one")
		}
		// Of several, pgx takes the last.
		p.kept = append(p.kept, "sslmode=verify-full")
	}
	return strings.Join(p.kept, "&"), nil
}

// whyNotForPgx explains an option of libpq or of a framework that is safe to leave out.
func whyNotForPgx(name, value string) string {
	switch name {
	case "schema", "currentSchema":
		// Some poolers drop this option, so following it now could lead away from existing tables.
		return "the tables are in the first schema of the search path, which is usually public; search_path=NAME chooses another"
	case "keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count":
		return "TCP keep-alive is always on"
	case "fallback_application_name", "ApplicationName":
		return "write application_name"
	case "load_balance_hosts":
		return "hosts are tried in their order"
	case "gssencmode", "gsslib", "gssdelegation", "sslcompression":
		return "flashgate's driver lacks that feature"
	case "target_session_attrs":
		if value == "prefer-standby" {
			return "flashgate needs the server that takes writes"
		}
	}
	return ""
}

// fixForPgx says what to write for an option that cannot work, and whose loss would change security or the server.
func fixForPgx(name, value string) string {
	switch name {
	case "ssl", "requiressl":
		if name != "ssl" || value != "true" {
			return "write sslmode=require, or sslmode=disable"
		}
	case "target_session_attrs":
		if value == "read-only" || value == "standby" {
			return "flashgate writes, so give read-write"
		}
	case "gssencmode":
		if value == "require" {
			return "encrypt with sslmode=verify-full in its place"
		}
	case "replication":
		if !slices.Contains([]string{"false", "off", "no", "0"}, value) {
			return "remove it"
		}
	case "hostaddr":
		return "write the address as the host"
	case "sslidentity":
		return "give PEM files as sslcert and sslkey"
	case "sslcrl", "sslcrldir", "requirepeer", "ssl_min_protocol_version", "ssl_max_protocol_version":
		return "flashgate's driver lacks it, so remove it"
	}
	return ""
}

// explainPgx leaves out the URL, in which pgx masks the password only as well as it can find it.
func explainPgx(err error) error {
	parsing, ok := errors.AsType[*pgconn.ParseConfigError](err)
	if !ok {
		return err
	}
	parsing.ConnString = ""
	cause := strings.TrimPrefix(parsing.Error(), "cannot parse ``: ")
	switch {
	case strings.Contains(cause, "sslmode is invalid"):
		cause += "; write disable, allow, prefer, require, verify-ca or verify-full"
	case strings.Contains(cause, `both "sslcert" and "sslkey"`):
		cause += "; an authority's certificate is given as sslrootcert"
	}
	return pgxError{cause, parsing.Unwrap()}
}

type pgxError struct {
	text  string
	cause error
}

func (e pgxError) Error() string { return e.text }
func (e pgxError) Unwrap() error { return e.cause }
