package testkit

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/config"
)

// Redis is a redis-server of one test's own.
type Redis struct {
	*Process
	Port int
	// Folder is where the server keeps its files.
	Folder string
	// Client may run every command.
	Client *redis.Client

	setup     RedisSetup
	arguments []string
}

// RedisSetup is what all servers of one topology have in common. The zero value is open and plain.
type RedisSetup struct {
	// Password is the default user's, which the servers also use among themselves.
	Password string
	// ACL, if set, holds the rules of a second user, as which URLs then sign in.
	ACL string
	// TLS, if set, is a self-signed certificate for 127.0.0.1 that TLSRoots trusts. There is then no plain port.
	TLS      *config.TLS
	TLSRoots *x509.CertPool
	// TLSName, if set, is what the certificate is for in place of the address.
	TLSName string
	// Environment is added to the servers' own.
	Environment []string
}

const aclUser, aclPassword = "flashgate", "p@ss/of-the-user"

// StartRedis starts a server that keeps nothing on disk, unless options (redis-server's flags) say so.
func StartRedis(t testing.TB, options ...string) *Redis {
	t.Helper()
	return RedisSetup{}.Start(t, options...)
}

// Start is StartRedis with this setup.
func (s RedisSetup) Start(t testing.TB, options ...string) *Redis {
	t.Helper()
	common := []string{"--save", "", "--repl-diskless-sync-delay", "0"}
	if s.Password != "" {
		common = append(common, "--masterauth", s.Password)
	}
	if s.ACL != "" {
		common = append(append(common, "--user", aclUser, "on", ">"+aclPassword), strings.Fields(s.ACL)...)
	}
	return s.launch(t, append(common, options...))
}

func (s RedisSetup) launch(t testing.TB, arguments []string) *Redis {
	t.Helper()
	r := &Redis{Port: FreePort(t), Folder: t.TempDir(), setup: s}
	client := &redis.Options{Addr: Address(r.Port), Password: s.Password, MaxRetries: -1, DialerRetries: 1, ReadTimeout: Timeout}
	arguments = append(arguments, "--bind", "127.0.0.1", "--dir", r.Folder)
	if s.Password != "" {
		arguments = append(arguments, "--requirepass", s.Password)
	}
	if s.TLS == nil {
		arguments = append(arguments, "--port", strconv.Itoa(r.Port))
	} else {
		client.TLSConfig = &tls.Config{RootCAs: s.TLSRoots, ServerName: s.TLSName}
		arguments = append(arguments, "--port", "0", "--tls-port", strconv.Itoa(r.Port), "--tls-auth-clients", "no",
			"--tls-cert-file", s.TLS.CertFile, "--tls-key-file", s.TLS.KeyFile, "--tls-ca-cert-file", s.TLS.CertFile,
			"--tls-replication", "yes", "--tls-cluster", "yes")
	}
	r.arguments, r.Client = arguments, redis.NewClient(client)
	t.Cleanup(func() { _ = r.Client.Close() })
	r.Restart(t)
	return r
}

// Restart kills the server if it runs, and starts it again with the same port and folder.
func (r *Redis) Restart(t testing.TB) {
	t.Helper()
	if r.Process != nil {
		r.Kill()
	}
	command := exec.Command(Program(t, "redis-server", "redis-server"), r.arguments...)
	command.Env = append(os.Environ(), r.setup.Environment...)
	r.Process = Start(t, command)
	AwaitListener(t, Address(r.Port))
	Eventually(t, "Redis has loaded its data", func() bool { return r.Client.Ping(context.Background()).Err() == nil })
}

// Do runs a command that must succeed. Its words are split at spaces.
func (r *Redis) Do(t testing.TB, command string) *redis.Cmd {
	t.Helper()
	var words []any
	for word := range strings.FieldsSeq(command) {
		words = append(words, word)
	}
	result := r.Client.Do(context.Background(), words...)
	if result.Err() != nil {
		t.Fatalf("%s: %v", command, result.Err())
	}
	return result
}

// Shows reports whether a section of INFO contains text.
func (r *Redis) Shows(section, text string) bool {
	return strings.Contains(r.Client.Info(context.Background(), section).Val(), text)
}

// StartReplica starts a replica that follows r through a relay, with which a test can make it lag.
func (r *Redis) StartReplica(t testing.TB) (*Redis, *Relay) {
	t.Helper()
	link := StartRelay(t, r.Port)
	replica := r.setup.Start(t, "--replicaof", "127.0.0.1", strconv.Itoa(link.Port))
	r.awaitReplica(t, replica)
	return replica, link
}

func (r *Redis) awaitReplica(t testing.TB, replica *Redis) {
	t.Helper()
	Eventually(t, "the replica has caught up", func() bool {
		return replica.Shows("replication", "master_link_status:up") && r.Shows("replication", "port="+strconv.Itoa(replica.Port)+",state=online")
	})
}

// URL is the value for redis.url.
func (r *Redis) URL() string { return r.url().String() }

func (r *Redis) url() *url.URL {
	address := &url.URL{Scheme: "redis", Host: Address(r.Port)}
	if r.setup.TLS != nil {
		address.Scheme = "rediss"
	}
	if r.setup.ACL != "" {
		address.User = url.UserPassword(aclUser, aclPassword)
	} else if r.setup.Password != "" {
		address.User = url.UserPassword("", r.setup.Password)
	}
	return address
}

// Settings reach this server, with time-outs that a loaded test machine does not trip.
func (r *Redis) Settings() *config.Redis {
	settings := &config.Redis{URL: r.URL(), Mode: config.Single, Prefix: "flashgate", Timeout: 20 * time.Second, LimitTimeout: 20 * time.Second}
	if r.setup.TLS != nil {
		settings.CAFile = r.setup.TLS.CertFile
	}
	return settings
}
