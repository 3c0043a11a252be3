package redisconn_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/config"
	"flashgate/internal/testkit"
)

// everyOption is what go-redis's three parsers read, besides addresses, credentials and TLS.
const everyOption = `db protocol client_name max_retries min_retry_backoff max_retry_backoff dial_timeout dialer_retries
	dialer_retry_timeout read_timeout write_timeout context_timeout_enabled read_buffer_size write_buffer_size
	disable_identity disableIdentity identity_suffix identitySuffix pool_fifo pool_size pool_timeout min_idle_conns
	max_idle_conns max_active_conns max_concurrent_dials pipeline_pool_size pipeline_min_idle_conns
	pipeline_read_buffer_size pipeline_write_buffer_size conn_max_idle_time idle_timeout conn_max_lifetime max_conn_age
	conn_max_lifetime_jitter conn_max_lifetime_reap_interval max_redirects read_only route_by_latency
	route_by_latency_tolerance route_randomly failing_timeout_seconds replica_only use_disconnected_replicas unstable_resp3`

func TestEveryOptionThatTheConfigAcceptsWorksOnTheMaster(t *testing.T) {
	t.Parallel()
	master := testkit.StartRedis(t)
	master.StartReplica(t)
	sentinel, cluster := testkit.StartSentinel(t, master), testkit.RedisSetup{}.StartCluster(t)
	replica := cluster.AddReplica(t, cluster.MasterOf("key"))
	awaitReplicasOnOffer(t, sentinel, cluster)
	for _, base := range []*config.Redis{master.Settings(), sentinel.Settings(), cluster.Settings()} {
		separator := "?"
		if strings.Contains(base.URL, "?") {
			separator = "&"
		}
		for name := range strings.FieldsSeq(everyOption) {
			for _, value := range []string{"1", "-1", "-9000000000000", "9000000000000", "a+b"} {
				// Redis itself says which databases it has.
				if name == "db" && value != "1" {
					continue
				}
				file := fmt.Sprintf("listen: :0\nshop: http://127.0.0.1:1\nredis: {mode: %s, url: %q, timeout: 20s}", base.Mode, base.URL+separator+name+"="+value)
				if parsed, err := config.Parse("shop.yaml", []byte(file)); err == nil {
					t.Run(fmt.Sprintf("%s %s=%s", base.Mode, name, value), func(t *testing.T) { writeAndRead(t, parsed.Redis) })
				}
			}
		}
	}
	if replica.Shows("commandstats", "cmdstat_get:") {
		t.Error("a replica was read")
	}
}

// awaitReplicasOnOffer returns once a client that asks for a replica gets one.
func awaitReplicasOnOffer(t *testing.T, sentinel *testkit.Sentinel, cluster *testkit.Cluster) {
	testkit.Eventually(t, "the sentinel offers its replica", func() bool {
		options, _ := redis.ParseFailoverURL(sentinel.Settings().URL + "&replica_only=true")
		client := redis.NewFailoverClient(options)
		defer client.Close()
		return strings.Contains(client.Info(t.Context(), "replication").Val(), "role:slave")
	})
	// A cluster lists a replica only after it has received a write.
	cluster.MasterOf("key").Do(t, "set key first")
	for _, node := range cluster.Nodes {
		testkit.Eventually(t, "the cluster lists its replica", func() bool {
			return strings.Count(fmt.Sprint(node.Do(t, "cluster slots").Val()), "127.0.0.1") == len(cluster.Nodes)
		})
	}
}

func writeAndRead(t *testing.T, settings *config.Redis) {
	defer func() {
		if cause := recover(); cause != nil {
			t.Errorf("panic: %v", cause)
		}
	}()
	client := open(t, settings).Client
	if err := client.Set(t.Context(), "key", t.Name(), 0).Err(); err != nil {
		t.Fatal(err)
	}
	pipeline := client.Pipeline()
	read := pipeline.Get(t.Context(), "key")
	if _, err := pipeline.Exec(t.Context()); err != nil || read.Val() != t.Name() {
		t.Errorf("read %q, %v", read.Val(), err)
	}
}
