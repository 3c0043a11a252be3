package ledger

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const readOnlyTransaction = "25006" // an SQLSTATE

// openFollowingFailover opens a pool that leaves a PostgreSQL server which has become read-only. One refused
// write retires every connection made before it, since the others would go on reading from the old server.
func openFollowingFailover(settings *pgx.ConnConfig) *sql.DB {
	const refusalsAtConnect = "flashgate refusals"
	var refusals atomic.Int64
	keepOpen := settings.OnPgError
	settings.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		if err.Code == readOnlyTransaction {
			refusals.Add(1)
		}
		return keepOpen(conn, err)
	}
	// Otherwise a new connection would go to the first host again. A lone host is taken as it is, so that orders
	// can still be read while it refuses writes.
	isOtherHost := func(next *pgconn.FallbackConfig) bool {
		return next.Host != settings.Host || next.Port != settings.Port
	}
	if settings.ValidateConnect == nil && slices.ContainsFunc(settings.Fallbacks, isOtherHost) {
		settings.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	return stdlib.OpenDB(*settings,
		stdlib.OptionAfterConnect(func(_ context.Context, conn *pgx.Conn) error {
			conn.PgConn().CustomData()[refusalsAtConnect] = refusals.Load()
			return nil
		}),
		stdlib.OptionResetSession(func(_ context.Context, conn *pgx.Conn) error {
			if conn.PgConn().CustomData()[refusalsAtConnect] != refusals.Load() {
				return driver.ErrBadConn
			}
			return nil
		}))
}
