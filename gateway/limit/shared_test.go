package limit

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"flashgate/internal/config"
	"flashgate/internal/testkit"
	"flashgate/rules"
)

// admitExactly has two gateways race for three keys of each algorithm.
func admitExactly(t *testing.T, settings *config.Redis) {
	t.Helper()
	gateways := []*Limiters{open(t, settings), open(t, settings)}
	for _, algorithm := range algorithms {
		rule := newRule(algorithm, 100, rules.MaxRatePer)
		limits := []*Limit{gateways[0].Limit(rule), gateways[1].Limit(rule)}
		var passed [3]atomic.Int64
		inParallel(32, func(worker int) {
			for i := range 30 {
				verdict := limits[worker%2].Take(nil, keyOf(i%3))
				if verdict.Outage != nil {
					t.Error(verdict.Outage)
				}
				if !verdict.Refused {
					passed[i%3].Add(1)
				}
			}
		})
		for key := range passed {
			if got := passed[key].Load(); got != 100 {
				t.Errorf("%s admitted %d of 320 requests under a limit of 100", algorithm, got)
			}
		}
	}
}

func TestTwoGatewaysAdmitExactlyTheLimit(t *testing.T) {
	admitExactly(t, testkit.StartRedis(t).Settings())
}

func TestTwoGatewaysAdmitExactlyTheLimitThroughSentinel(t *testing.T) {
	admitExactly(t, testkit.StartSentinel(t, testkit.StartRedis(t)).Settings())
}

func TestABatchIsOneCallPerLimitAndOneWritePerKey(t *testing.T) {
	server := testkit.StartRedis(t)
	limiters := open(t, server.Settings())
	hot, spread := limiters.Limit(newRule(rules.TokenBucket, 300, time.Hour)), limiters.Limit(newRule(rules.TokenBucket, 1, time.Hour))
	hot.Take(nil, keyOf(1)) // loads the script
	server.Client.ConfigResetStat(context.Background())

	var checks []*check
	for i := range maxBatch / 2 {
		checks = append(checks, &check{counter: counter{limit: hot}}, &check{counter: counter{limit: spread, key: keyOf(i)}})
	}
	if err := limiters.redis.only.run(checks); err != nil {
		t.Fatal(err)
	}
	for i, c := range checks {
		if want := c.limit == hot && i/2 >= 300; c.err != nil || c.verdict.Refused != want {
			t.Fatalf("check %d: %+v, %v", i, c.verdict, c.err)
		}
	}
	for command, want := range map[string]int{"evalsha": 2, "time": 2, "mget": 2, "set": 1 + maxBatch/2} {
		if got := callsOf(t, server, command); got != want {
			t.Errorf("Redis ran %s %d times, want %d", command, got, want)
		}
	}
}

func TestARefusalIsRememberedAlsoWhenAnotherGatewayUsedTheQuota(t *testing.T) {
	server := testkit.StartRedis(t)
	rule := newRule(rules.FixedWindow, 1, time.Hour)
	open(t, server.Settings()).Limit(rule).Take(nil, keyOf(1))
	l := open(t, server.Settings()).Limit(rule)
	for range 100 {
		if verdict := l.Take(nil, keyOf(1)); !verdict.Refused || verdict.Reset < 50*time.Minute {
			t.Fatalf("%+v", verdict)
		}
	}
	if calls := callsOf(t, server, "time"); calls != 2 {
		t.Errorf("the script ran %d times, want once for each gateway", calls)
	}
}

func TestAForgottenScriptIsSentAgainAndCountsOnce(t *testing.T) {
	server := testkit.StartRedis(t)
	l := open(t, server.Settings()).Limit(newRule(rules.FixedWindow, 5, time.Hour))
	for want := int64(4); want > 0; want-- {
		server.Client.ScriptFlush(context.Background())
		if verdict := l.Take(nil, keyOf(1)); verdict.Outage != nil || verdict.Remaining != want {
			t.Fatalf("%+v, want %d left", verdict, want)
		}
	}
}

func TestACallWhoseReplyIsLostIsNotSentAgain(t *testing.T) {
	server := testkit.StartRedis(t)
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer relay.Close()
	var lose atomic.Bool
	go func() {
		for {
			gateway, err := relay.Accept()
			if err != nil {
				return
			}
			go relayReplies(gateway, testkit.Address(server.Port), &lose)
		}
	}()
	settings := server.Settings()
	settings.URL = "redis://" + relay.Addr().String() + "?max_retries=3"
	l := open(t, settings).Limit(newRule(rules.FixedWindow, 5, time.Hour))
	l.Take(nil, keyOf(1))
	lose.Store(true)
	if verdict := l.Take(nil, keyOf(1)); verdict.Outage == nil || callsOf(t, server, "time") != 2 {
		t.Errorf("%+v after %d runs of the script, want an outage after 2", verdict, callsOf(t, server, "time"))
	}
}

// relayReplies hangs up in place of the next reply once lose is set.
func relayReplies(gateway net.Conn, address string, lose *atomic.Bool) {
	defer gateway.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(server, gateway) }()
	for reply := make([]byte, 4096); ; {
		size, err := server.Read(reply)
		if err != nil || lose.Swap(false) {
			return
		}
		_, _ = gateway.Write(reply[:size])
	}
}

func TestOnOutageDecidesWhileRedisRefusesWrites(t *testing.T) {
	server := testkit.StartRedis(t, "--maxmemory", "1")
	limiters := open(t, server.Settings())
	for choice, want := range map[rules.Outage]string{rules.OutageLocal: "true true false", rules.OutageAllow: "true true true", rules.OutageDeny: "false false false"} {
		rule := newRule(rules.TokenBucket, 2, time.Hour)
		rule.OnOutage = choice
		var passes []string
		for range 3 {
			verdict := limiters.Limit(rule).Take(nil, keyOf(1))
			if verdict.Outage == nil || verdict.Uncounted == (choice == rules.OutageLocal) {
				t.Errorf("%s: %+v", choice, verdict)
			}
			passes = append(passes, strconv.FormatBool(!verdict.Refused))
		}
		if got := strings.Join(passes, " "); got != want {
			t.Errorf("%s passes %s, want %s", choice, got, want)
		}
	}
}

func TestAForeignValueInRedisIsAnOutageOfItsBatchOnly(t *testing.T) {
	server := testkit.StartRedis(t)
	l := open(t, server.Settings()).Limit(newRule(rules.TokenBucket, 2, time.Hour))
	server.Client.Set(context.Background(), counter{limit: l, key: keyOf(1)}.name(), make([]byte, stateSize+1), 0)
	if verdict := l.Take(nil, keyOf(1)); !errors.Is(verdict.Outage, errReply) {
		t.Errorf("%+v", verdict)
	}
	if verdict := l.Take(nil, keyOf(2)); verdict.Outage != nil {
		t.Errorf("%+v", verdict)
	}
}

// BenchmarkShared reports Redis's share too, which ns/op leaves out on a machine with a core to spare.
func BenchmarkShared(b *testing.B) {
	server := testkit.StartRedis(b)
	limiters := open(b, server.Settings())
	for _, algorithm := range algorithms {
		b.Run(string(algorithm), func(b *testing.B) {
			l := limiters.Limit(newRule(algorithm, 1_000_000, time.Second))
			b.ReportAllocs()
			before := cpuSeconds(server)
			var next atomic.Int64
			inParallel(64, func(int) {
				for n := next.Add(1); n <= int64(b.N); n = next.Add(1) {
					l.Take(nil, keyOf(int(n%10_000)))
				}
			})
			b.ReportMetric((cpuSeconds(server)-before)*1e9/float64(b.N), "redis-ns/op")
		})
	}
}

func cpuSeconds(server *testkit.Redis) float64 {
	info := server.Client.InfoMap(context.Background(), "cpu")
	system, _ := strconv.ParseFloat(info.Item("CPU", "used_cpu_sys"), 64)
	user, _ := strconv.ParseFloat(info.Item("CPU", "used_cpu_user"), 64)
	return system + user
}
