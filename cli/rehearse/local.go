package rehearse

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.uber.org/zap"

	"flashgate/admin/client"
	"flashgate/cli/node"
	"flashgate/internal/config"
	"flashgate/internal/metrics"
	"flashgate/internal/redisconn"
	"flashgate/internal/reply"
)

// localFile needs a shop and a way to identify buyers to be valid; a rehearsal uses neither.
const localFile = `
data_dir: data
listen: 127.0.0.1:0
shop: http://shop.invalid
secret: %q
admin: {listen: "127.0.0.1:0", token: %q}
buyer: {guest: true}
trusted_proxies: [127.0.0.1]
visitors: {max_connections: 65536}
`

// RunAlone is Run on a deployment that lives in this process and a temporary folder. With a redisURL it uses that
// Redis, under a prefix of its own that it removes afterwards; without one, the embedded store.
func RunAlone(ctx context.Context, redisURL string, plan Plan, log *zap.Logger) (report *Report, err error) {
	folder, err := os.MkdirTemp("", "flashgate-rehearsal-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	settings, err := localSettings(folder, redisURL)
	if err != nil {
		return nil, err
	}
	if settings.Redis != nil {
		borrowed, openErr := redisconn.Open(settings.Redis, metrics.New(), log)
		if openErr != nil {
			return nil, openErr
		}
		defer borrowed.Close()
		if err := borrowed.SyncClock(ctx); err != nil {
			return nil, fmt.Errorf("--redis: Redis cannot be used: %w", err)
		}
		defer func() { err = errors.Join(err, removeKeys(ctx, borrowed)) }()
	}
	running, err := node.Start(ctx, settings, node.Options{Roles: node.AllRoles, Log: log})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, running.Stop()) }()
	api := client.New("http://"+running.AdminAddress, settings.Admin.Token)
	defer api.Close()
	if err := awaitWorker(ctx, api); err != nil {
		return nil, err
	}
	gateways := []string{"http://" + running.Address + settings.PathPrefix}
	return Run(ctx, Stage{Admin: api, Gateways: gateways, Secrets: settings.Secrets, TrustsCrowd: true}, plan)
}

func localSettings(folder, redisURL string) (*config.Config, error) {
	text := fmt.Sprintf(localFile, rand.Text()+rand.Text(), rand.Text())
	if redisURL != "" {
		text += fmt.Sprintf("redis: {url: %q, prefix: flashgate-rehearsal-%s}\n", strings.ReplaceAll(redisURL, "${", "$${"), randomName())
	}
	settings, err := config.Parse(filepath.Join(folder, "flashgate.yaml"), []byte(text))
	if mistakes, ok := errors.AsType[*config.Mistakes](err); ok {
		return nil, errors.New(strings.Replace(mistakes.List[0].Message, "redis.url", "--redis", 1))
	}
	return settings, err
}

func awaitWorker(ctx context.Context, api *client.Client) error {
	for deadline := time.Now().Add(adminTimeout / 2); ; {
		_, err := api.Sales(ctx, client.Query{Limit: 1})
		if !client.Refused(err, reply.Unavailable) || time.Now().After(deadline) {
			return err
		}
		if err := sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

func removeKeys(ctx context.Context, borrowed *redisconn.Conn) (err error) {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	pattern := borrowed.Settings.Prefix + ":*"
	keys := borrowed.Client.Scan(ctx, 0, pattern, 1000).Iterator()
	for key := range keys.Vals(ctx) {
		if err = borrowed.Client.Unlink(ctx, key).Err(); err != nil {
			break
		}
	}
	if err = errors.Join(err, keys.Err()); err != nil {
		return LeftBehindError{fmt.Sprintf("the Redis keys %s could not be removed: %v", pattern, err)}
	}
	return nil
}
