package ledger

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
)

const connectTimeout = 5 * time.Second

// ErrAddress marks a database URL that no retry will make work.
var ErrAddress = errors.New("orders.database")

// pool is a database as its URL describes it.
type pool struct {
	db       *sql.DB
	dialect  dialect
	warnings []string
}

// connect reads a database URL. It opens no connection yet.
func connect(address string) (p pool, err error) {
	switch scheme, rest, _ := strings.Cut(address, ":"); scheme {
	case "sqlite":
		p.dialect = sqliteDialect
		p.db, p.warnings, err = connectSQLite(rest)
	case "postgres", "postgresql":
		p.dialect = postgresDialect
		p.db, p.warnings, err = connectPostgres(address)
	case "mysql", "mariadb":
		p.dialect = mysqlDialect
		p.db, p.warnings, err = connectMySQL(address)
	default:
		err = errors.New("start it with sqlite:, postgres:// or mysql://")
	}
	if err != nil {
		return p, fmt.Errorf("%w: %w", ErrAddress, err)
	}
	return p, nil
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
