package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"flashgate/internal/testkit"
)

func TestEveryThreadOfANodeHasRelaxedTimersUnlessTheOperatorChose(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{"50000": "1000000", "20000": "20000"} {
		n := newEmbeddedSite(t).newNode()
		n.write()
		n.Process = testkit.Start(t, exec.Command("sh", "-c", "echo "+given+` > /proc/$$/timerslack_ns && exec "$@"`, "sh", binary(t), "serve", "-c", n.ConfigPath))
		n.awaitLog(`"serving"`, 1)
		threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", n.PID()))
		if err != nil || len(threads) < 2 {
			t.Fatalf("%d threads: %v", len(threads), err)
		}
		for _, thread := range threads {
			slack, err := os.ReadFile("/proc/" + thread.Name() + "/timerslack_ns")
			if os.IsPermission(err) {
				t.Skip("only root may read another process's slack")
			} else if strings.TrimSpace(string(slack)) != want {
				t.Errorf("started with %s ns, thread %s has %q: %v", given, thread.Name(), slack, err)
			}
		}
		n.stop()
	}
}
