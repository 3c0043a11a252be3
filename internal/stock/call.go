package stock

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/redisconn"
	"flashgate/lua"
)

// ErrNotReplicated means that a write happened, but too few replicas confirmed it in time.
var ErrNotReplicated = errors.New("too few replicas confirmed the write")

func script(name string) *redis.Script { return redis.NewScript(lua.Source(name)) }

var barrierScript = script("barrier")

// durability says whether a call waits for redis.wait_replicas.
type durability bool

const (
	replicated durability = true
	masterOnly durability = false
)

// call runs one command. Every sale command is idempotent, so it does no harm when go-redis sends one twice.
func call[C redis.Cmder](ctx context.Context, s *Sale, need durability, send func(context.Context, redis.Cmdable) C) (C, error) {
	ctx, cancel := s.conn.Within(ctx)
	defer cancel()
	replicas := s.conn.Settings.WaitReplicas
	if need == masterOnly || replicas == 0 {
		command := send(ctx, s.conn.Client)
		return command, command.Err()
	}

	var command C
	master, err := s.conn.Master(ctx, s.keys.State)
	if err != nil {
		return command, err
	}
	// WAIT covers only its own connection's writes, and a repeated token writes nothing; hence the barrier.
	pipe := master.Pipeline()
	command = send(ctx, pipe)
	barrier := barrierScript.Eval(ctx, pipe, []string{s.keys.Barrier})
	wait := pipe.Do(ctx, "WAIT", replicas, max(1, (s.conn.Settings.Timeout/2).Milliseconds()))
	_, err = pipe.Exec(ctx)
	if err != nil && !errors.Is(err, redis.Nil) {
		return command, err
	}
	confirmed, err := wait.Int()
	if err = errors.Join(barrier.Err(), err); err != nil {
		return command, err
	}
	if confirmed < replicas {
		return command, ErrNotReplicated
	}
	return command, command.Err()
}

// run runs a script on the sale's keys, and sends its text if Redis has lost it.
func (s *Sale) run(ctx context.Context, need durability, code *redis.Script, args ...any) (*redis.Cmd, error) {
	keys := s.keysOf(code)
	result, err := call(ctx, s, need, func(ctx context.Context, to redis.Cmdable) *redis.Cmd {
		return code.EvalSha(ctx, to, keys, args...)
	})
	if !errors.Is(err, redis.ErrNoScript) && !redis.HasErrorPrefix(err, "NOSCRIPT") {
		return result, err
	}
	return call(ctx, s, need, func(ctx context.Context, to redis.Cmdable) *redis.Cmd {
		return code.Eval(ctx, to, keys, args...)
	})
}

func (s *Sale) keysOf(code *redis.Script) []string {
	switch code {
	case purchaseScript, termsScript:
		return s.withRoom
	case beginScript:
		return append(s.keys.All(), s.keys.Found)
	case handInScript, dealtWithScript, rollCallScript, resumeScript:
		return []string{s.keys.State, s.keys.Found}
	case entryScript, eraseEntriesScript, raffleScript:
		return s.keys.OfRaffle()
	case leaseScript:
		return []string{s.keys.Lease}
	default:
		return s.keyList
	}
}

// runGuarded is run behind the sale's breaker.
func (s *Sale) runGuarded(ctx context.Context, need durability, code *redis.Script, args ...any) (*redis.Cmd, error) {
	if s.breaker.Open() {
		return nil, redisconn.ErrBreakerOpen
	}
	result, err := s.run(ctx, need, code, args...)
	if !errors.Is(err, ErrNotReplicated) && ctx.Err() == nil {
		s.breaker.Report(s.keys.State, err)
	}
	return result, err
}

// runForBuyers runs a script that requests are waiting for, and times it.
func (s *Sale) runForBuyers(operation string, need durability, code *redis.Script, args []any) ([]any, error) {
	if s.breaker.Open() {
		return nil, redisconn.ErrBreakerOpen
	}
	// The context is not a request's own: a purchase must not be cut short because one buyer left.
	began := time.Now()
	result, err := s.runGuarded(context.Background(), need, code, args...)
	s.conn.Metrics.RedisSeconds.WithLabelValues(operation).Observe(time.Since(began).Seconds())
	if err != nil {
		return nil, err
	}
	values, err := result.Slice()
	if err == nil && len(values) == 1 {
		return nil, ErrMissing
	}
	return values, err
}

// change runs a script that answers with one word.
func (s *Sale) change(ctx context.Context, need durability, code *redis.Script, args ...any) error {
	result, err := s.run(ctx, need, code, args...)
	if err != nil {
		return err
	}
	return verdictOf(result)
}

func verdictOf(result *redis.Cmd) error {
	answer, _ := result.Text()
	switch answer {
	case "ok":
		return nil
	case "missing":
		return ErrMissing
	case "fenced":
		return ErrFenced
	case "opened":
		return ErrOpened
	}
	var sold SoldError
	if _, err := fmt.Sscanf(answer, "sold %d", &sold.Units); err != nil {
		return fmt.Errorf("a script gave the unknown answer %q", answer)
	}
	return sold
}
