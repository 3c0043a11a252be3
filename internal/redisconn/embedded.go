package redisconn

import (
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	protocol "github.com/alicebob/miniredis/v2/server"
	"go.uber.org/zap"

	"flashgate/internal/config"
	"flashgate/internal/metrics"
)

// embeddedTimeout is generous because the embedded store runs scripts slowly and cannot be unreachable.
const embeddedTimeout = 30 * time.Second

func openEmbedded(m *metrics.Metrics, log *zap.Logger) (*Conn, error) {
	password := rand.Text()
	server := miniredis.NewMiniRedis()
	server.RequireAuth(password)
	if err := server.StartAddr("127.0.0.1:0"); err != nil {
		return nil, fmt.Errorf("start the embedded store: %w", err)
	}
	// Scripts tell servers apart by a line of INFO that miniredis lacks.
	info := fmt.Sprintf("run_id:%x\r\n", rand.Text())
	server.Server().SetPreHook(func(peer *protocol.Peer, command string, args ...string) bool {
		asked := command == "INFO" && slices.Equal(args, []string{"server"})
		if asked {
			peer.WriteBulk(info)
		}
		return asked
	})
	s, err := Open(&config.Redis{
		URL: "redis://:" + password + "@" + server.Addr(), Mode: config.Single, Prefix: "flashgate",
		Timeout: embeddedTimeout, LimitTimeout: embeddedTimeout,
	}, m, log)
	if err != nil {
		server.Close()
		return nil, err
	}

	// miniredis lets keys expire only when it is told that time has passed.
	var ticking sync.WaitGroup
	ticking.Go(func() {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				server.FastForward(time.Second)
			case <-s.life.Done():
				return
			}
		}
	})
	closeClient := s.close
	s.Embedded = true
	s.close = func() { closeClient(); ticking.Wait(); server.Close() }
	return s, nil
}
