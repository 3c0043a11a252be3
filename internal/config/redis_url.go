package config

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/urloption"
)

// RedisPoolSize bounds the connections to one node. Calls are batched, so few are busy at once.
const RedisPoolSize = 64

// redisCounts are the options on which go-redis panics when they do not fit 32 bits.
var redisCounts = []string{
	"min_idle_conns", "max_idle_conns", "max_active_conns", "pipeline_pool_size", "pipeline_min_idle_conns",
	"read_buffer_size", "write_buffer_size", "pipeline_read_buffer_size", "pipeline_write_buffer_size",
}

// redisURLMistake has its own words because go-redis's errors can quote the password.
func redisURLMistake(text string, mode RedisMode) string {
	example := fmt.Sprintf("; for mode %s write it like %s", mode, redisExamples[mode])
	parsed, err := url.Parse(text)
	switch {
	case !strings.Contains(text, "://"):
		return "does not start with redis:// or rediss://" + example
	case err != nil || strings.Contains(text, "#"):
		return "is not a URL (in a password, percent-encode / ? # and %)" + example
	case mode == Sentinel && parsed.Query().Get("master_name") == "":
		return "names no master_name" + example
	}
	options, query := urloption.List(parsed.RawQuery), parsed.Query()
	if !redisTakes(mode, *parsed, parsed.RawQuery) {
		return redisRefusal(mode, *parsed, options) + example
	}
	for _, option := range options {
		if !inForce(option, query) {
			continue
		}
		if mistake := redisOptionMistake(option, mode); mistake != "" {
			return "has the option " + option.Name + ", " + mistake
		}
	}
	return ""
}

// redisTakes reports whether go-redis reads the URL with this query.
func redisTakes(mode RedisMode, address url.URL, query string) bool {
	address.RawQuery = query
	var err error
	switch mode {
	case Sentinel:
		_, err = redis.ParseFailoverURL(address.String())
	case Cluster:
		_, err = redis.ParseClusterURL(address.String())
	default:
		_, err = redis.ParseURL(address.String())
	}
	return err == nil
}

// redisRefusal finds what go-redis refuses, by giving it one more option at a time.
func redisRefusal(mode RedisMode, address url.URL, options []urloption.Option) string {
	if !redisTakes(mode, address, "") {
		return "has a scheme or database number that redis.mode does not take"
	}
	var query string
	for _, option := range options {
		if query += "&" + option.Raw; redisTakes(mode, address, query) {
			continue
		}
		switch name := option.Name; {
		case name == "ssl" || name == "tls":
			return "has the option " + name + "; in its place, start the URL with rediss://"
		case name == "ssl_cert_reqs":
			return "has the option ssl_cert_reqs; remove it, and for a private authority set redis.ca_file"
		case address.Scheme != "rediss" && (name == "skip_verify" || name == "tls_verify_node_host"):
			return "has the option " + name + ", which needs rediss://"
		case name == "addr" && mode != Single:
			return "has an option addr that is not HOST:PORT"
		case redisTakes(mode, address, url.QueryEscape(name)+"=") && redisTakes(mode, address, option.Raw):
			return "has the option " + name + " beside another that means the same"
		case redisTakes(mode, address, url.QueryEscape(name)+"="):
			return "has the option " + name + " with a value that it does not take"
		}
		return "has the option " + option.Label + ", which redis.mode does not take"
	}
	return "has an option that redis.mode does not take"
}

// inForce reports whether go-redis sees the option: of several with one name, it takes the last.
func inForce(option urloption.Option, query url.Values) bool {
	values := query[option.Name]
	return len(values) > 0 && values[len(values)-1] == option.Value
}

func switchedOn(value string) bool { return value == "true" || value == "1" }

// redisOptionMistake is for what go-redis reads and then cannot run with.
func redisOptionMistake(option urloption.Option, mode RedisMode) string {
	number, _ := strconv.ParseInt(option.Value, 10, 64)
	switch name := option.Name; {
	case mode == Sentinel && (name == "route_by_latency" || name == "route_randomly") && switchedOn(option.Value):
		return "which cannot work, since all of flashgate's commands go to the master; remove it"
	case name == "client_name" && strings.ContainsFunc(option.Value, func(r rune) bool { return r < '!' || r > '~' }):
		return "for which Redis takes only ASCII with no space; write it like flashgate-1"
	case slices.Contains(redisCounts, name) && (number > math.MaxInt32 || number < math.MinInt32 && name != "pipeline_pool_size"):
		return "whose number is out of range; remove it"
	}
	return ""
}
