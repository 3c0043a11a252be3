package main

import (
	"bytes"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"text/template"
	"time"

	"flashgate/internal/testkit"
)

//go:embed peers flashgate.yaml openssl.cnf wrk.lua
var files embed.FS

var configs = template.Must(template.ParseFS(files, "flashgate.yaml", "openssl.cnf", "peers/*.conf", "peers/*.cfg", "peers/*.vcl"))

// server is one side of a comparison.
type server struct {
	*testkit.Process
	name        string
	address     string
	child       int            // the id of the process that does its work, if that is another
	redis       *testkit.Redis // its own, or nil
	certificate *certificate   // nil for plain HTTP
	configPath  string
	configured  settings // what that file was filled in with
}

// settings fill in the config files. Each file uses those that it needs.
type settings struct {
	Listen, Shop string
	Inner        string // a second address, at which the peer compresses for its own cache
	Redis        *testkit.Redis
	PerMinute    int          // the limit for one address; 0 for none
	TLS          *certificate // nil for plain HTTP
	ShopTLS      *certificate // the same, for the shop
	HTTP2        bool         // visitors choose it in their handshake
	CacheFor     string       // how long every page is cached; empty for not at all
	Crowded      bool         // 10,000 visitors may be in the shop at once
	Visitors     int          // flashgate's bound on their connections; 0 for the default
	Compressed   bool         // the peer keeps its pages compressed
	LargeReplies bool         // the peers size their buffers for the large page

	Admin, Database, Secret string
	OtherRules, CacheRules  []string // their matches
	Sales                   []string
	Stock                   int
	OrdersRate              string    // empty for none
	Webhook                 bool      // the worker tells the shop of each order
	Reserves                bool      // the sales have a checkout_url
	ByJWT, Tiers            bool      // buyers have JWTs, and the sales have tiers
	Page                    string    // the brand, as YAML; empty for none
	Room                    roomTerms // of each sale, or without sales in front of the whole shop

	isBaseline bool // run the baseline's binary in the place of flashgate's
}

// Port is that of Listen.
func (s settings) Port() string { return s.Listen[strings.LastIndexByte(s.Listen, ':')+1:] }

// start renders a config file, and runs the command that it completes on a core.
func (l *lab) start(name string, core int, config string, with settings, words ...string) *server {
	with.Listen, with.Inner = testkit.FreeAddress(l), testkit.FreeAddress(l)
	path := l.render(config, with)
	command := onCore(core, append(words, path)...)
	command.Dir = filepath.Dir(path)
	return &server{
		Process: testkit.Start(l, command), name: name, address: with.Listen, redis: with.Redis, certificate: with.TLS,
		configPath: path, configured: with,
	}
}

// render fills in a config file, and returns its path.
func (l *lab) render(config string, with settings) string {
	var text bytes.Buffer
	l.must(configs.ExecuteTemplate(&text, config, with))
	return l.file(config, text.Bytes())
}

func onCore(core int, words ...string) *exec.Cmd {
	return exec.Command("taskset", append([]string{"-c", strconv.Itoa(core)}, words...)...)
}

// pin moves a running process to a core.
func pin(pid, core int) error {
	output, err := exec.Command("taskset", "-a", "-c", "-p", strconv.Itoa(core), strconv.Itoa(pid)).CombinedOutput()
	if err != nil {
		return fmt.Errorf("cannot use core %d: %w: %s", core, err, output)
	}
	return nil
}

func (l *lab) listening(s *server) *server {
	testkit.AwaitListener(l, s.address)
	return s
}

func (l *lab) startNginx(with settings) *server {
	return l.listening(l.start("nginx", l.serverCore, "nginx.conf", with, "nginx", "-p", l.TempDir(), "-c"))
}

func (l *lab) startHAProxy(with settings) *server {
	return l.listening(l.start("HAProxy", l.serverCore, "haproxy.cfg", with, "haproxy", "-db", "-f"))
}

func (l *lab) startNginxWithLua(with settings) *server {
	return l.startLuaPeer("nginx with Lua", "nginx-lua.conf", with)
}

func (l *lab) startLuaPeer(name, config string, with settings) *server {
	prefix := l.TempDir()
	l.must(os.CopyFS(prefix, files))
	with.Redis = testkit.StartRedis(l)
	return l.listening(l.start(name, l.serverCore, config, with, "nginx", "-p", prefix, "-c"))
}

// startFlashgate returns when the process is ready. Without roles it runs all three.
func (l *lab) startFlashgate(with settings, roles ...string) *server {
	name, words := with.flashgateName(), []string{l.flashgate}
	switch {
	case with.isBaseline:
		words = []string{l.baseline}
	case l.profile != "":
		words = l.profiledCommand()
	}
	words = append(words, "serve")
	for _, role := range roles {
		words = append(words, "--roles", role)
	}
	with.Admin, with.Secret = testkit.FreeAddress(l), secret
	s := l.start(name, l.serverCore, "flashgate.yaml", with, append(words, "-c")...)
	l.Cleanup(func() { l.stop(s) })
	testkit.Eventually(l, name+" is ready", func() bool {
		if s.Exited() {
			l.Fatalf("%s did not start:\n%s", name, s.Output())
		}
		return answers("http://" + with.Admin + "/readyz")
	})
	return s
}

// startBuilds starts flashgate, and then the baseline if the run has one.
func (l *lab) startBuilds(with settings) (servers []*server) {
	for _, build := range l.builds(with) {
		servers = append(servers, l.startFlashgate(build))
	}
	return servers
}

// reload gives flashgate a changed file. The caller waits for the change's effect.
func (l *lab) reload(s *server, change func(*settings)) {
	change(&s.configured)
	l.must(os.Rename(l.render("flashgate.yaml", s.configured), s.configPath))
	s.Signal(syscall.SIGHUP)
}

func (l *lab) stop(s *server) {
	s.Signal(syscall.SIGTERM)
	s.ExitCode(l)
}

// cpu is the time that the server and its Redis have run so far, in the kernel too.
func (l *lab) cpu(s *server) time.Duration {
	total := l.cpuOf(s.PID())
	if s.child != 0 {
		total += l.cpuOf(s.child)
	}
	if s.redis != nil {
		total += l.cpuOf(s.redis.PID())
	}
	return total
}

func (l *lab) cpuOf(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		total += time.Duration(l.numberIn(l.read(thread), `^(\d+)`))
	}
	if total == 0 {
		l.Fatalf("/proc shows no CPU time for process %d", pid)
	}
	return total
}

// peakMiB is the most memory that the process has had resident.
func (l *lab) peakMiB(s *server) float64 {
	return float64(l.numberIn(l.read(fmt.Sprintf("/proc/%d/status", s.PID())), `VmHWM:\s*(\d+) kB`)) / 1024
}

func (l *lab) read(path string) string {
	text, err := os.ReadFile(path)
	l.must(err)
	return string(text)
}

func (l *lab) numberIn(text, pattern string) int64 {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		l.Fatalf("found no %s in %q", pattern, text)
	}
	number, err := strconv.ParseInt(match[1], 10, 64)
	l.must(err)
	return number
}
