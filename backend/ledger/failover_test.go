package ledger_test

import (
	"net/url"
	"strconv"
	"strings"
	"testing"

	"flashgate/backend/ledger"
	"flashgate/internal/testkit"
)

func placeOf(database *testkit.Database) (port int, name string) {
	parsed, _ := url.Parse(database.URL())
	port, _ = strconv.Atoi(parsed.Port())
	return port, strings.TrimPrefix(parsed.Path, "/")
}

// The setting is read when a session starts. So the pool's sessions stay read-only while new ones can write, as
// when a name has moved on to the new server.
func TestOneRefusedWriteRetiresAllConnectionsToAReadOnlyPostgres(t *testing.T) {
	t.Parallel()
	database := testkit.SharedPostgres(t)
	_, name := placeOf(database)
	b := open(t, database)
	ledger.Pool(b.Ledger).SetMaxIdleConns(0)
	ledger.Pool(b.Ledger).SetMaxIdleConns(8)

	database.Exec(t, "ALTER DATABASE "+name+" SET default_transaction_read_only = on")
	var release []func() error
	for range 6 {
		conn, err := ledger.Pool(b.Ledger).Conn(ctx)
		b.must(err)
		release = append(release, conn.Close)
	}
	for _, each := range release {
		b.must(each())
	}
	database.Exec(t, "BEGIN READ WRITE; ALTER DATABASE "+name+" RESET default_transaction_read_only; COMMIT")

	if _, err := b.Prepare(ctx); err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Fatalf("the first write got %v", err)
	}
	_, err := b.Prepare(ctx)
	b.must(err)
	for range 8 {
		conn, err := ledger.Pool(b.Ledger).Conn(ctx)
		b.must(err)
		defer conn.Close()
		var readOnly string
		b.must(conn.QueryRowContext(ctx, "SHOW transaction_read_only").Scan(&readOnly))
		if readOnly != "off" {
			t.Error("a connection that would read from the old server was kept")
		}
	}
}

func TestOfSeveralPostgresHostsTheOneThatWritesIsUsed(t *testing.T) {
	t.Parallel()
	demoted, promoted := testkit.SharedPostgres(t), testkit.SharedPostgres(t)
	port, name := placeOf(promoted)
	_, demotedName := placeOf(demoted)
	demoted.Exec(t, "ALTER DATABASE "+demotedName+" SET default_transaction_read_only = on")
	// The relay is the first host. It leads to the read-only database under the other's name.
	first := testkit.StartRelay(t, port)
	first.Rewrite(name, demotedName)
	address := "postgres://postgres@" + testkit.Address(first.Port) + "," + testkit.Address(port) + "/" + name + "?sslmode=disable"
	for _, option := range []string{"", "&target_session_attrs=any", "&target_session_attrs=read-write"} {
		if _, err := prepare(address + option); err != nil {
			t.Errorf("%q: %v", option, err)
		}
	}
}
