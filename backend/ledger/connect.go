package ledger

import (
	"cmp"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	_ "modernc.org/sqlite" // registers the driver

	"flashgate/internal/cafile"
)

const connectTimeout = 5 * time.Second

// ErrAddress marks a database URL that no retry will make work.
var ErrAddress = errors.New("orders.database")

// connect reads a database URL. It opens no connection yet.
func connect(address string) (db *sql.DB, kind dialect, err error) {
	switch scheme, rest, _ := strings.Cut(address, ":"); scheme {
	case "sqlite":
		kind = sqliteDialect
		db, err = connectSQLite(rest)
	case "postgres", "postgresql":
		kind = postgresDialect
		db, err = connectPostgres(address)
	case "mysql", "mariadb":
		kind = mysqlDialect
		db, err = connectMySQL(address)
	default:
		err = errors.New("start it with sqlite:, postgres:// or mysql://")
	}
	if err != nil {
		return nil, kind, fmt.Errorf("%w: %w", ErrAddress, err)
	}
	return db, kind, nil
}

func connectSQLite(path string) (*sql.DB, error) {
	// SQLite's own error would name neither the file nor the cause.
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return nil, fmt.Errorf("make the file's folder first: %w", err)
	}
	file := url.URL{Path: filepath.ToSlash(path)}
	return sql.Open("sqlite", "file:"+file.EscapedPath()+
		"?_txlock=immediate&_pragma=busy_timeout(20000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=cache_size(-16000)")
}

// parseURL refuses a URL in which part of the password would be taken for something that errors quote.
func parseURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Fragment != "" || strings.Contains(parsed.EscapedPath(), "@") ||
		parsed.User == nil && parsed.Path == "" && strings.Contains(parsed.RawQuery, "@") {
		return nil, errors.New("write it as SCHEME://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode / ? # and % in the password")
	}
	return parsed, nil
}

func connectPostgres(address string) (*sql.DB, error) {
	parsed, err := parseURL(address)
	if err != nil {
		return nil, err
	}
	// Written out again, a bare @ in the password is encoded; pgx would take the rest of it for the host.
	settings, err := pgx.ParseConfig(parsed.String())
	if err != nil {
		// pgx masks the password in this error.
		return nil, err
	}
	settings.ConnectTimeout = cmp.Or(settings.ConnectTimeout, connectTimeout)
	// No prepared statements: a plan made while a table was empty would be kept through the rush.
	settings.DefaultQueryExecMode = pgx.QueryExecModeExec
	return openFollowingFailover(settings), nil
}

func connectMySQL(address string) (*sql.DB, error) {
	parsed, err := parseURL(address)
	if err != nil {
		return nil, err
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
		return nil, errors.New("name the database, as in mysql://HOST:PORT/DATABASE")
	}
	if err := errors.Join(
		settings.Apply(mysql.Charset("utf8mb4", ""), mysql.AddParam("wait_timeout", strconv.Itoa(silenceSeconds))),
		readMySQLOptions(settings, parsed),
	); err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(settings)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// readMySQLOptions knows each option, since the driver would send any other to the server as a SET statement.
func readMySQLOptions(settings *mysql.Config, parsed *url.URL) error {
	options, err := url.ParseQuery(parsed.RawQuery)
	if err != nil {
		return errors.New("write its options as ?NAME=VALUE&NAME=VALUE")
	}
	var mode, caFile string
	for name := range options {
		switch value := options.Get(name); strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(name)) {
		case "sslmode", "tls":
			mode = value
		case "sslca":
			caFile = value
		case "socket":
			settings.Net, settings.Addr = "unix", value
		case "charset", "parsetime", "loc":
			// Common in URLs copied from other programs. Text is always utf8mb4 here, and times UTC.
		default:
			return fmt.Errorf("the option %.40q is unknown; the options are ssl-mode, ssl-ca and socket", name)
		}
	}
	return secureMySQL(settings, parsed.Hostname(), mode, caFile)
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
		return fmt.Errorf("ssl-mode is %.40q; write DISABLED, PREFERRED, REQUIRED or VERIFY_IDENTITY", mode)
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
