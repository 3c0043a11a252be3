package cli

import (
	"fmt"
	"strings"
	"testing"
)

const quietSale = `listen: 127.0.0.1:8080
shop: http://127.0.0.1:3000
secret: a-secret-of-more-than-32-characters
buyer: {jwt: {secret: s}}
`

// wantVerdict expects "" for silence, or "error: " or "warning: " and then words that the message has.
func wantVerdict(t *testing.T, settings, want string) {
	t.Helper()
	code, out, errors := runCheck(t, quietSale+settings)
	_, got, warns := strings.Cut(out, "\nwarning: ")
	if warns {
		got = "warning: " + got
	} else if code != 0 {
		got = "error: " + errors
	}
	kind, words, _ := strings.Cut(want, ": ")
	if !strings.HasPrefix(got, kind) || !strings.Contains(got, words) || (got == "") != (want == "") || strings.Contains(got, "hunter2") {
		t.Errorf("%s\ngot %q, want %q", settings, got, want)
	}
}

func TestCheckReadsTheOptionsOfRedisURLs(t *testing.T) {
	const single, sentinel, cluster = "single ?", "sentinel ?master_name=m&", "cluster ?"
	cases := map[string]string{
		single + "db=2&protocol=2&client_name=a&min_idle_conns=2&conn_max_lifetime=1h&conn_max_lifetime_jitter=1m": "",
		sentinel + "addr=a:1&addr=b:1&route_randomly=false&password=hunter2":                                       "",
		cluster + "max_redirects=5&min_retry_backoff=1ms":                                                          "",
		"cluster /0":                                   "",
		"cluster /3":                                   "warning: database number is ignored",
		"single /x":                                    "error: database number",
		sentinel + "route_by_latency=true":             "error: option route_by_latency",
		sentinel + "route_randomly=1":                  "error: option route_randomly",
		sentinel + "replica_only=true":                 "warning: option replica_only is ignored",
		sentinel + "password=a&hunter2=b":              "error: option number 3",
		sentinel + "password=a;hunter2":                "warning: option password is ignored",
		cluster + "read_only=true":                     "warning: option read_only is ignored",
		cluster + "route_by_latency=true":              "warning: option route_by_latency is ignored",
		cluster + "addr=nowhere":                       "error: HOST:PORT",
		single + "family=0":                            "error: option family",
		single + "ssl=true":                            "error: start the URL with rediss://",
		single + "ssl_cert_reqs=none":                  "error: redis.ca_file",
		single + "skip_verify=true":                    "error: needs rediss://",
		single + "pool_fifo=hunter2":                   "error: option pool_fifo with a value",
		single + "idle_timeout=1&conn_max_idle_time=1": "error: means the same",
		single + "db=1&db=2":                           "warning: the last one counts",
		single + "protocol=4":                          "warning: option protocol is ignored",
	}
	for _, mode := range []string{single, sentinel, cluster} {
		for name := range strings.FieldsSeq(`dial_timeout read_timeout write_timeout pool_timeout context_timeout_enabled
			max_retries dialer_retries dialer_retry_timeout pool_size conn_max_lifetime_jitter`) {
			cases[mode+name+"=1"] = "warning: option " + name + " is ignored"
		}
		cases[mode+"client_name=my+shop"] = "error: option client_name"
		cases[mode+"max_idle_conns=3000000000"] = "error: option max_idle_conns"
		cases[mode+"max_active_conns=2"] = "warning: as if Redis were down"
	}
	for given, want := range cases {
		mode, rest, _ := strings.Cut(given, " ")
		wantVerdict(t, fmt.Sprintf("redis: {mode: %s, url: %q}", mode, "redis://:hunter2@127.0.0.1:1"+rest), want)
	}
	wantVerdict(t, `redis: {url: "redis://:12?hunter2=x@127.0.0.1"}`, "error: option number 1")
}

func TestCheckReadsTheOptionsOfDatabaseURLs(t *testing.T) {
	for given, want := range map[string]string{
		"postgres?sslmode=require&channel_binding=require&application_name=a&options=-c%20a%3Db": "",
		"postgres?ssl=true&target_session_attrs=read-write&search_path=shop":                     "",
		"postgres?sslaccept=strict":                 "",
		"postgres?schema=public":                    "warning: option schema is ignored",
		"postgres?pgbouncer=true":                   "warning: option pgbouncer is ignored",
		"postgres?pool_max_conns=5":                 "warning: option pool_max_conns is ignored",
		"postgres?default_query_exec_mode=exec":     "warning: option default_query_exec_mode is ignored",
		"postgres?sslmod=require":                   "warning: option sslmod goes to the server",
		"postgres?password=a&hunter2=b":             "warning: option number 2 goes to the server",
		"postgres?sslrootcert=missing.pem":          "warning: no worker can start on this machine",
		"postgres?password=a&hunter2":               "error: option number 2 cannot be read",
		"postgres?ssl-mode=bogus":                   "error: option ssl-mode is unknown",
		"postgres?sslmode=no-verify":                "error: verify-full",
		"postgres?ssl=1":                            "error: sslmode=require",
		"postgres?connect_timeout=soon":             "error: connect_timeout",
		"postgres?target_session_attrs=standby":     "error: read-write",
		"postgres?sslcert=ca.pem":                   "error: sslrootcert",
		"postgres?gssencmode=require":               "error: option gssencmode",
		"postgres?sslaccept=strict&sslmode=disable": "error: contradict",
		"mysql?ssl-mode=REQUIRED":                   "",
		"mysql?sslaccept=strict":                    "",
		`mysql?ssl={"rejectUnauthorized":true}`:     "",
		"mysql?charset=latin1":                      "warning: option charset is ignored",
		"mysql?ssl-mode=REQUIRED&tls=false":         "warning: option tls is ignored",
		"mysql?reconnect=true":                      "warning: option reconnect is ignored",
		"mysql?ssl-ca=missing.pem":                  "warning: no worker can start on this machine",
		"mysql?ssl-mode=bogus":                      "error: VERIFY_IDENTITY",
		"mysql?sslaccept=yes":                       "error: option sslaccept",
		"mysql?sslaccept=strict&ssl-mode=DISABLED":  "error: keep only ssl-mode",
		"mysql?multiStatements=true":                "error: multiStatements",
	} {
		scheme, query, _ := strings.Cut(given, "?")
		wantVerdict(t, fmt.Sprintf("redis: {url: 'redis://127.0.0.1:1'}\norders: {database: %q}", scheme+"://u:hunter2@127.0.0.1:1/shop?"+query), want)
	}
}
