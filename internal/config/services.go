package config

import (
	"regexp"
	"strings"
)

var (
	// Braces would move every key's hash tag, and glob characters would widen a scan.
	redisPrefix = regexp.MustCompile(`^[A-Za-z0-9_.:-]{1,64}$`)
	hostName    = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,253}$`)
)

var redisExamples = map[RedisMode]string{
	Single:   "redis://127.0.0.1:6379/0",
	Sentinel: "redis://HOST:26379?master_name=NAME&addr=OTHER:26379",
	Cluster:  "redis://HOST:6379?addr=OTHER:6379",
}

func readRedis(v *value) *Redis {
	if !v.given() {
		return nil
	}
	s := v.section("url", "mode", "prefix", "wait_replicas", "timeout", "limit_timeout", "ca_file", "server_name")
	mode := RedisMode(s.get("mode").choice(string(Single), string(Sentinel), string(Cluster)))
	address := s.need("url", redisExamples[mode])
	settings := &Redis{
		URL:          address.text(""),
		Mode:         mode,
		Prefix:       s.get("prefix").matching("flashgate", redisPrefix, "up to 64 letters, digits and _ - . : with no braces"),
		WaitReplicas: int(s.get("wait_replicas").whole(0, 0, 100)),
		Timeout:      s.get("timeout").period("2s", "1ms", "10m"),
		LimitTimeout: s.get("limit_timeout").period("100ms", "1ms", "10m"),
		CAFile:       s.get("ca_file").caFile(),
		ServerName:   s.get("server_name").matching("", hostName, "a host name with no port, such as cache.shop.example"),
	}
	if !address.usable() || s.get("mode").failed {
		return settings
	}
	if cause := redisURLMistake(settings.URL, mode); cause != "" {
		address.failf("%s", cause)
	} else if !strings.HasPrefix(strings.ToLower(settings.URL), "rediss:") {
		for _, key := range []string{"ca_file", "server_name"} {
			if s.get(key).given() {
				s.get(key).failf("has no effect without TLS; start redis.url with rediss://, or remove it")
			}
		}
	}
	return settings
}

func readBackend(v *value, ports *listeners) Backend {
	s := v.section("listen", "url")
	return Backend{Listen: ports.read(s.get("listen")), URL: s.get("url").origin("http://127.0.0.1:8081")}
}
