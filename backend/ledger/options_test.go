package ledger_test

import (
	"fmt"
	"strings"
	"testing"

	"flashgate/internal/testkit"
)

func TestURLsAsProvidersAndFrameworksHandThemOut(t *testing.T) {
	t.Parallel()
	postgres, mariaDB := testkit.SharedPostgres(t), testkit.SharedMariaDB(t)
	postgres.Exec(t, "CREATE SCHEMA other")
	pg, my := strings.TrimSuffix(postgres.URL(), "sslmode=disable"), mariaDB.URL()+"?"
	for address, words := range map[string]string{
		pg + "schema=public&pgbouncer=true&connection_limit=1&pool_timeout=20": "<nil>",
		pg + "schema=other": "<nil>",
		pg + "pool_max_conns=5&pool_max_conn_lifetime=1h&default_query_exec_mode=exec": "<nil>",
		pg + "serverVersion=16&charset=utf8":                                           "<nil>",
		pg + "supa=base-pooler.x&sslaccept=accept_invalid_certs":                       "<nil>",
		pg + "keepalives=1&keepalives_idle=30&gssencmode=disable":                      "<nil>",
		pg + "target_session_attrs=prefer-standby&replication=false":                   "<nil>",
		pg + "options=-c%20statement_timeout%3D60s&TimeZone=UTC&shop.tenant=a":         "<nil>",
		pg + "sslmode=prefer&sslaccept=strict":                                         "TLS",
		my + "reconnect=true&connection_limit=5&serverVersion=8.0&charset=utf8mb4":     "<nil>",
		my + "ssl=false&serverTimezone=UTC&connect_timeout=10":                         "<nil>",
		my + "sslaccept=strict":                                                        "TLS",
		my + `ssl={"rejectUnauthorized":true}`:                                         "TLS",
	} {
		if _, err := prepare(address); !strings.Contains(fmt.Sprint(err), words) {
			t.Errorf("%s: got %v, want %s", address, err, words)
		}
	}
	if tables := postgres.Number(t, "SELECT COUNT(*) FROM pg_tables WHERE schemaname = 'other'"); tables != 0 {
		t.Errorf("the option schema made %d tables elsewhere", tables)
	}
}
