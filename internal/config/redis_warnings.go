package config

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"flashgate/internal/urloption"
)

// warnings names the parts of the URL that have no effect, or a harmful one.
func (r *Redis) warnings() (warnings []string) {
	parsed, err := url.Parse(r.URL)
	if err != nil {
		return nil
	}
	query := parsed.Query()
	if database := strings.Trim(parsed.Path, "/"); r.Mode == Cluster && database != "" && database != "0" {
		warnings = append(warnings, "redis.url's database number is ignored, since a cluster has only database 0; keep deployments apart with redis.prefix")
	}
	for _, option := range urloption.List(parsed.RawQuery) {
		name, why := option.Name, r.whyIgnored(option, query)
		if _, err := url.ParseQuery(option.Raw); err != nil {
			name, why = option.Label, "it cannot be read; percent-encode ; and % in it"
		}
		if why != "" {
			warnings = append(warnings, fmt.Sprintf("redis.url's option %s is ignored: %s", name, why))
		}
	}
	if most, _ := strconv.Atoi(query.Get("max_active_conns")); most > 0 && most < RedisPoolSize {
		warnings = append(warnings, fmt.Sprintf(
			"a call past redis.url's option max_active_conns fails as if Redis were down; remove it, or raise it to %d", RedisPoolSize))
	}
	if switchedOn(query.Get("skip_verify")) && (r.CAFile != "" || r.ServerName != "") {
		warnings = append(warnings, "redis.url's option skip_verify checks no certificate, whatever redis.ca_file and redis.server_name say; remove it")
	}
	return slices.Compact(warnings)
}

// whyIgnored follows what redisconn overwrites, and what go-redis itself leaves unused.
func (r *Redis) whyIgnored(option urloption.Option, query url.Values) string {
	const (
		noRetries  = "flashgate itself decides what is safe to try again; remove it"
		masterOnly = "flashgate uses only masters, since a lagging replica would look like a Redis that has forgotten orders; remove it"
	)
	switch option.Name {
	case "addr":
		return ""
	case "dial_timeout", "read_timeout", "write_timeout", "pool_timeout", "context_timeout_enabled":
		return "redis.timeout and redis.limit_timeout bound every call; set those"
	case "max_retries", "dialer_retries", "dialer_retry_timeout":
		return noRetries
	case "min_retry_backoff", "max_retry_backoff":
		// A cluster's client also pauses by these between redirects.
		if r.Mode != Cluster {
			return noRetries
		}
	case "pool_size":
		return fmt.Sprintf("the pool has %d connections to each node; remove it", RedisPoolSize)
	case "read_only", "replica_only", "route_by_latency", "route_randomly", "use_disconnected_replicas":
		if switchedOn(option.Value) {
			return masterOnly
		}
	case "route_by_latency_tolerance":
		return masterOnly
	case "unstable_resp3":
		return "it changes none of flashgate's commands; remove it"
	case "protocol":
		if option.Value != "2" && option.Value != "3" {
			return "it is neither 2 nor 3; remove it"
		}
	case "tls_verify_node_host":
		if !switchedOn(option.Value) || r.ServerName != "" {
			return "redis.server_name says whether all nodes are checked under one name; remove it"
		}
	case "conn_max_lifetime_jitter", "conn_max_lifetime_reap_interval":
		if !query.Has("conn_max_lifetime") && !query.Has("max_conn_age") {
			return "it needs conn_max_lifetime; add that, or remove it"
		}
	}
	if !inForce(option, query) {
		return "it is given again, and the last one counts; keep one"
	}
	return ""
}
