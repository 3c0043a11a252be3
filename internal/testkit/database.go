package testkit

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	_ "github.com/go-sql-driver/mysql" // registers the driver
	_ "github.com/jackc/pgx/v5/stdlib" // registers the driver
	_ "modernc.org/sqlite"             // registers the driver
)

// Database is an empty database of one test's own.
type Database struct {
	// Kind is "sqlite", "postgres" or "mariadb".
	Kind string
	// DB is for looking behind flashgate's back. Placeholders differ between the kinds, so write values in.
	DB *sql.DB

	url    string
	server *databaseServer // nil unless the test has it to itself
}

// URL is the value for orders.database.
func (d *Database) URL() string { return d.url }

// EachDatabase runs test on SQLite, PostgreSQL and MariaDB, one after the other.
func EachDatabase(t *testing.T, test func(*testing.T, *Database)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, SharedPostgres(t)) })
	t.Run("mariadb", func(t *testing.T) { test(t, SharedMariaDB(t)) })
}

// SQLite names a file that does not exist yet.
func SQLite(t testing.TB) *Database {
	t.Helper()
	path := filepath.Join(t.TempDir(), "orders.db")
	return &Database{Kind: "sqlite", url: "sqlite:" + path, DB: openDatabase(t, "sqlite", path+"?_pragma=busy_timeout(60000)")}
}

// SharedPostgres makes a database on a server that all tests of this binary share, and that does not sync to disk.
func SharedPostgres(t testing.TB) *Database { return sharedDatabase(t, &postgres) }

// SharedMariaDB is SharedPostgres for MariaDB.
func SharedMariaDB(t testing.TB) *Database { return sharedDatabase(t, &mariaDB) }

// StartPostgres starts a server with default durability, which the test may Stop and Restart.
func StartPostgres(t testing.TB) *Database { return ownDatabase(t, &postgres) }

// StartMariaDB is StartPostgres for MariaDB.
func StartMariaDB(t testing.TB) *Database { return ownDatabase(t, &mariaDB) }

// Stop crashes the server, and returns when it is gone.
func (d *Database) Stop(t testing.TB) {
	t.Helper()
	if d.server == nil {
		t.Fatal("only a database from StartPostgres or StartMariaDB can be stopped")
	}
	d.server.stop()
}

// Restart crashes the server if it runs, and starts it again with the same port and data.
func (d *Database) Restart(t testing.TB) {
	t.Helper()
	d.Stop(t)
	d.server.start(t)
}

// Exec runs a statement that must succeed.
func (d *Database) Exec(t testing.TB, statement string) {
	t.Helper()
	if _, err := d.DB.Exec(statement); err != nil {
		t.Fatalf("%.200s: %v", statement, err)
	}
}

// Number runs a query whose result is one number.
func (d *Database) Number(t testing.TB, query string) (number int64) {
	t.Helper()
	if err := d.DB.QueryRow(query).Scan(&number); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return number
}

var sharedServers = struct {
	sync.Mutex
	of map[*product]*databaseServer
}{of: map[*product]*databaseServer{}}

func sharedServer(t testing.TB, p *product) *databaseServer {
	t.Helper()
	sharedServers.Lock()
	defer sharedServers.Unlock()
	if sharedServers.of[p] == nil {
		server := installDatabase(t, p)
		server.shared = true
		server.start(t)
		sharedServers.of[p] = server
	}
	return sharedServers.of[p]
}

func sharedDatabase(t testing.TB, p *product) *Database {
	t.Helper()
	server, name := sharedServer(t, p), "test_"+strings.ToLower(rand.Text())
	database := server.create(t, name)
	t.Cleanup(func() {
		if err := server.administer(fmt.Sprintf(p.drop, name)); err != nil {
			t.Error(err)
		}
	})
	return database
}

func ownDatabase(t testing.TB, p *product) *Database {
	t.Helper()
	server := installDatabase(t, p)
	t.Cleanup(server.remove)
	server.start(t)
	database := server.create(t, "shop")
	database.server = server
	return database
}

func openDatabase(t testing.TB, driver, source string) *sql.DB {
	t.Helper()
	db, err := sql.Open(driver, source)
	if err != nil {
		t.Fatal(err)
	}
	// No connection is kept, so none is stale after a restart.
	db.SetMaxIdleConns(0)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// Backup copies flashgate's tables. restore puts them back in one step, as a failover to a lagging replica does.
func (d *Database) Backup(t testing.TB) (restore func()) {
	t.Helper()
	tables, suffix := []string{"sales", "stock", "orders", "outbox", "relays", "versions"}, strings.ToLower(rand.Text()[:8])
	d.inOneStep(t, tables, "CREATE TABLE %[1]s_"+suffix+" AS SELECT * FROM flashgate_%[1]s")
	override := map[string]string{"postgres": "OVERRIDING SYSTEM VALUE"}[d.Kind]
	return func() {
		t.Helper()
		d.inOneStep(t, tables, "DELETE FROM flashgate_%[1]s", "INSERT INTO flashgate_%[1]s "+override+" SELECT * FROM %[1]s_"+suffix)
	}
}

func (d *Database) inOneStep(t testing.TB, tables []string, statements ...string) {
	t.Helper()
	tx, err := d.DB.Begin()
	if err != nil {
		t.Fatal(err)
	}
	// A write comes first, which takes SQLite's lock, and the sales' on the others.
	_, err = tx.Exec("UPDATE flashgate_sales SET epoch = epoch")
	for _, table := range tables {
		for _, statement := range statements {
			if err == nil {
				_, err = tx.Exec(fmt.Sprintf(statement, table))
			}
		}
	}
	if err = errors.Join(err, tx.Commit()); err != nil {
		t.Fatal(err)
	}
}
