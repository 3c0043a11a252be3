package redisconn_test

import (
	"fmt"
	"strings"
	"testing"

	"go.uber.org/zap"

	"flashgate/internal/config"
	"flashgate/internal/metrics"
	"flashgate/internal/redisconn"
	"flashgate/internal/testkit"
)

func open(t *testing.T, settings *config.Redis) *redisconn.Conn {
	t.Helper()
	conn, err := redisconn.Open(settings, metrics.New(), zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

func TestNodesThatAnnounceAddressesAreCheckedUnderServerName(t *testing.T) {
	t.Parallel()
	const name = "cache.shop.example"
	files, roots := testkit.CertificateFor(t, name)
	setup := testkit.RedisSetup{TLS: files, TLSRoots: roots, TLSName: name}
	server := setup.Start(t)
	for _, settings := range []config.Redis{*server.Settings(), *testkit.StartSentinel(t, server).Settings(), *setup.StartCluster(t).Settings()} {
		for serverName, want := range map[string]string{name: "<nil>", "": "certificate", "other.example": "certificate"} {
			settings.ServerName = serverName
			conn := open(t, &settings)
			// These keys lie on different masters.
			for _, key := range []string{"a", "b"} {
				if err := conn.Client.Set(t.Context(), key, 1, 0).Err(); !strings.Contains(fmt.Sprint(err), want) {
					t.Errorf("%s under the name %q: %v", settings.Mode, serverName, err)
				}
			}
		}
	}
}
