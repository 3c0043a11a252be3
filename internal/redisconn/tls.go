package redisconn

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"time"

	"flashgate/internal/cafile"
	"flashgate/internal/config"
)

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// keepAlive is what go-redis's own dialer sets.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 30 * time.Second, Interval: 5 * time.Second, Count: 3}

// tlsDialer completes the TLS settings of a URL. For a URL without TLS it returns nil, which is go-redis's dialer.
func tlsDialer(settings *tls.Config, from config.Redis) (dialer, error) {
	if settings == nil {
		return nil, nil
	}
	// Where the URL names one node of several, an empty name has each checked under its own.
	if from.ServerName != "" || from.Mode != config.Single {
		settings.ServerName = from.ServerName
	}
	roots, err := cafile.Read(from.CAFile)
	if err != nil {
		return nil, fmt.Errorf("redis.ca_file: %w", err)
	}
	settings.RootCAs = roots
	secure := &tls.Dialer{NetDialer: &net.Dialer{Timeout: from.Timeout, KeepAliveConfig: keepAlive}, Config: settings}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := secure.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &tlsConn{Conn: conn.(*tls.Conn), reader: bufio.NewReaderSize(conn, 1)}, nil
	}, nil
}

// tlsConn is a TLS connection that go-redis's pool can check before it is used, as it checks plain ones. Without
// that, a command is written to a connection that the server has closed, and a limit must not be sent twice.
type tlsConn struct {
	*tls.Conn
	// reader keeps what a check has looked at. Reads larger than its few bytes go past it.
	reader *bufio.Reader
}

func (c *tlsConn) Read(into []byte) (int, error) { return c.reader.Read(into) }
