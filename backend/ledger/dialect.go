package ledger

import (
	"errors"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/pressly/goose/v3"
)

// silenceSeconds is how long a server lets a silent connection keep its locks. Without it, a machine that
// vanished in mid-transaction would hold a sale for the hours that TCP takes to notice.
var silenceSeconds = 30

// dialect is all that differs between the three databases.
type dialect struct {
	name  string // also the folder of its migrations
	goose goose.Dialect
	// rowLocks is false for SQLite, where a writing transaction locks the whole file.
	rowLocks bool
	// numbered placeholders are $1, $2, … in place of ?.
	numbered bool
	// rowsPerInsert is small for SQLite, which has no round trips to save and parses long statements slowly.
	rowsPerInsert int
	// skipDuplicate ends an INSERT that leaves an existing row alone; %[1]s is the key column.
	skipDuplicate string
	// lockDuplicate ends an INSERT that locks an existing row of flashgate_meta. It is empty without row locks.
	lockDuplicate string
	// bySale follows the orders' table in a page's query.
	bySale string
	// tune starts each transaction; %d is silenceSeconds.
	tune string
	// lockSchema and unlockSchema hold other nodes off during a migration. They run in a transaction of their own.
	lockSchema, unlockSchema string
}

var (
	sqliteDialect = dialect{
		name: "sqlite", goose: goose.DialectSQLite3, rowsPerInsert: 20, skipDuplicate: "ON CONFLICT (%[1]s) DO NOTHING",
	}
	postgresDialect = dialect{
		name: "postgres", goose: goose.DialectPostgres, rowLocks: true, numbered: true, rowsPerInsert: 500,
		skipDuplicate: "ON CONFLICT (%[1]s) DO NOTHING",
		lockDuplicate: "ON CONFLICT (name) DO UPDATE SET value = ''",
		// A sale makes statistics wrong within seconds, and the planner then reads whole tables for each batch.
		// The settings are local to the transaction because a pooler may share the connection with the shop.
		tune: "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off; " +
			"SET LOCAL jit = off; SET LOCAL idle_in_transaction_session_timeout = '%ds'",
		lockSchema: "SELECT 1 FROM pg_advisory_xact_lock(hashtext('flashgate_schema'))",
	}
	mysqlDialect = dialect{
		name: "mysql", goose: goose.DialectMySQL, rowLocks: true, rowsPerInsert: 500,
		skipDuplicate: "ON DUPLICATE KEY UPDATE %[1]s = %[1]s",
		lockDuplicate: "ON DUPLICATE KEY UPDATE value = ''",
		// Without it, a page of the newest orders is read from the sale's end instead of from its cursor.
		bySale:       "FORCE INDEX (flashgate_orders_by_sale) ",
		lockSchema:   "SELECT GET_LOCK('flashgate_schema', 600)",
		unlockSchema: "SELECT RELEASE_LOCK('flashgate_schema')",
	}
)

// deadlocked reports whether the server undid a transaction to let another go on.
func deadlocked(err error) bool {
	if fromMySQL, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return fromMySQL.Number == 1213
	}
	fromPostgres, ok := errors.AsType[*pgconn.PgError](err)
	return ok && fromPostgres.Code == "40P01"
}
