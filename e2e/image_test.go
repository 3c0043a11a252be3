//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"flashgate/internal/testkit"
)

// image is laid out as the container is: its user can write to data, and only read etc.
type image struct {
	t                  *testing.T
	program, etc, data string
	environment        []string
}

func newImage(t *testing.T) *image {
	// Not t.TempDir, which another user cannot enter.
	root, err := os.MkdirTemp("", "flashgate-image-")
	i := &image{t: t, program: filepath.Join(root, "flashgate"), etc: filepath.Join(root, "etc"), data: filepath.Join(root, "data")}
	i.must(err)
	t.Cleanup(func() { _, _ = os.Chmod(i.etc, 0o755), os.RemoveAll(root) })
	i.must(os.Chmod(root, 0o755))
	i.must(os.Link(binary(t), i.program))
	i.must(os.Mkdir(i.etc, 0o755))
	i.must(os.Mkdir(i.data, 0o777))
	i.must(os.Chmod(i.data, 0o777))
	for _, set := range regexp.MustCompile(`(?m)^ENV (.*)`).FindAllStringSubmatch(readFile(t, "../Dockerfile"), -1) {
		i.environment = append(i.environment, strings.Replace(set[1], "=/data", "="+i.data, 1))
	}
	return i
}

func (i *image) must(err error) {
	i.t.Helper()
	if err != nil {
		i.t.Fatal(err)
	}
}

// command runs the binary on the node's settings, with orders in place of their orders section.
func (i *image) command(verb string, n *node, orders string) *exec.Cmd {
	path := filepath.Join(i.etc, "flashgate.yaml")
	i.must(os.Chmod(i.etc, 0o755))
	i.must(os.WriteFile(path, []byte(regexp.MustCompile(`(?m)^orders: .*`).ReplaceAllLiteralString(n.yaml(), orders)), 0o644))
	i.must(os.Chmod(i.etc, 0o555))
	command := exec.Command(i.program, verb, "-c", path)
	command.Dir, command.Env = i.data, i.environment
	if os.Geteuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65532, Gid: 65532}}
	}
	return command
}

func TestAFirstRunOfTheImageSaysWhatToWrite(t *testing.T) {
	t.Parallel()
	const advice = `orders: {database: sqlite:/data/orders.db}`
	i, s := newImage(t), newEmbeddedSite(t)
	s.Sales = []string{saleYAML("a", 1)}
	n := s.newNode()

	if out, err := i.command("check", n, "").CombinedOutput(); err != nil || !strings.Contains(string(out), advice) {
		t.Fatalf("check: %v\n%s", err, out)
	}
	n.Process = testkit.Start(t, i.command("serve", n, ""))
	n.awaitLog(`"serving"`, 1)
	n.awaitLog(advice, 2) // in the warning at the start, and as the worker's trouble
	n.request(http.MethodGet, "/", "").is(t, http.StatusOK, "")
	n.stop()
	if made, _ := filepath.Glob(filepath.Join(i.data, "*.db")); len(made) > 0 {
		t.Errorf("a database was made elsewhere, unasked: %v", made)
	}

	n.Process = testkit.Start(t, i.command("serve", n, strings.Replace(advice, "/data", i.data, 1)))
	n.awaitLog(`"serving"`, 1)
	n.awaitState("a", "open")
	n.buy("a", "ann").is(t, http.StatusAccepted, "")
	n.stop()

	// A database that is there must never be given up for a new one.
	i.must(os.Chmod(i.etc, 0o755))
	i.must(os.Rename(filepath.Join(i.data, "orders.db"), filepath.Join(i.etc, "orders.db")))
	out, err := i.command("check", n, "").CombinedOutput()
	if text := string(out); err != nil || strings.Contains(text, advice) || !strings.Contains(text, "would sell the stock again") {
		t.Errorf("check: %v\n%s", err, text)
	}
}

func TestTheImageKeepsItsJournalWithNoEditOfTheFile(t *testing.T) {
	t.Parallel()
	i, s := newImage(t), newEmbeddedSite(t)
	s.Sales = []string{saleYAML("drop", 3)}
	n := s.newNode()
	for _, buyers := range [][]string{{"ann", "bob"}, {"eve"}} {
		n.Process = testkit.Start(t, i.command("serve", n, "orders: {rate: 1/1h, database: sqlite:"+i.data+"/orders.db}"))
		n.awaitState("drop", "open")
		for _, buyer := range buyers {
			n.orderOf(buyer)
		}
		n.awaitAdmin("drop", "remaining", fmt.Sprint(len(buyers)-1))
		n.Kill()
	}
}

func TestOnAReadOnlyDiskOnlyANodeWithRedisStarts(t *testing.T) {
	t.Parallel()
	i, s := newImage(t), newSite(t)
	i.environment, s.Sales = []string{}, []string{saleYAML("drop", 3)}
	n, orders := s.newNode(), "orders: {rate: 1/1h, database: sqlite:"+i.data+"/orders.db}"
	n.Process = testkit.Start(t, i.command("serve", n, orders))
	n.awaitLog("the journal is kept in memory", 1)
	n.awaitState("drop", "open")
	host, _ := os.Hostname()
	n.admin(http.MethodGet, "/api/process", "").has(t, "journals_in_memory.0", host)
	if n.metric("flashgate_journal_in_memory") != 1 {
		t.Error("the metric does not show it")
	}
	n.orderOf("ann")
	n.orderOf("bob")
	s.redis.Do(t, "flushall")
	n.awaitAdmin("drop", "[epoch,state,remaining]", `[2,"open",1]`)
	n.Kill()

	s.Redis = ""
	if out, err := i.command("serve", n, orders).CombinedOutput(); err == nil || !strings.Contains(string(out), "set data_dir") {
		t.Errorf("on the embedded store: %v\n%s", err, out)
	}
}
