package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"flashgate/internal/testkit"
	"flashgate/internal/token"
)

const (
	connections = 64
	addresses   = 10_000
	secret      = "signs-nothing-but-the-tokens-of-the-benchmark"
)

// requests are a file that wrk sends.
type requests struct {
	path  string
	count int
	page  string // the body of each reply with status 200
	mark  string // if set, a text that each reply must contain, whatever its status
}

// requestFrom completes the start of a head, as a request from the address with that number.
func requestFrom(number int, head string) string { return requestFromAddress(addressOf(number), head) }

func requestFromAddress(address, head string) string {
	return fmt.Sprintf("%sHost: %s\r\nX-Forwarded-For: %s\r\n\r\n", head, shopHost, address)
}

func (l *lab) writeRequests(count int, head func(number int) string) requests {
	return l.writeWithBody(count, head, "")
}

func (l *lab) writeWithBody(count int, head func(number int) string, body string) requests {
	var text bytes.Buffer
	for number := range count {
		text.WriteString(requestFrom(number, head(number)) + body + "\x00")
	}
	return requests{path: l.file("requests", text.Bytes()), count: count}
}

// pageViews ask for one page, once from each address.
func (l *lab) pageViews(of page) requests {
	views := l.writeRequests(addresses, func(int) string { return of.requestLine() })
	views.page = of.Body
	return views
}

// purchases come from count buyers, numbered from first. Each carries its token for flashgate, and its buyer for the peer.
func (l *lab) purchases(saleID string, first, count int) requests {
	return l.writeRequests(count, func(number int) string {
		return fmt.Sprintf("POST /_flash/sales/%s/orders HTTP/1.1\r\nContent-Length: 0\r\nFlash-Token: %s\r\nX-Buyer: %s\r\n",
			saleID, tokenOf(saleID, first+number), buyerID(first+number))
	})
}

func addressOf(number int) string {
	return fmt.Sprintf("10.0.%d.%d", number%addresses/256, number%addresses%256)
}

func buyerID(number int) string { return "buyer-" + strconv.Itoa(number) }

var signer = token.NewSigner([]string{secret})

// tokenOf is what a buyer would have got in a new sale's first round.
func tokenOf(saleID string, buyer int) []byte {
	text, _ := signer.Issue(nil, saleID, token.Grant{Buyer: buyerID(buyer), Epoch: 1, Round: 1, ExpiresAt: time.Now().Add(time.Hour)})
	return text
}

// statuses count replies.
type statuses map[int]int

// sample is what one round cost one server.
type sample struct {
	replies  int
	statuses statuses
	began    time.Time
	took     time.Duration
	cpu      time.Duration
	p99      time.Duration
}

func (s sample) perCPUSecond() float64 { return float64(s.replies) / s.cpu.Seconds() }

func (s sample) perSecond() float64 { return float64(s.replies) / s.took.Seconds() }

func (s sample) microsecondsEach() float64 { return 1e6 / s.perCPUSecond() }

// repeat sends the requests round and round for a second. Every reply must have the status.
func (l *lab) repeat(to *server, load requests, status int) sample {
	got := l.wrk(to, time.Second, load, "repeat")
	l.expect(to, got, statuses{status: got.replies})
	return got
}

// once sends each request once. The replies must have exactly these statuses. It needs plain HTTP, because
// wrk counts the empty writes of its finished connections as errors under TLS.
func (l *lab) once(to *server, load requests, want statuses) sample {
	got := l.wrk(to, rowLimit/2, load, "once")
	l.expect(to, got, want)
	return got
}

func (l *lab) expect(from *server, got sample, want statuses) {
	if fmt.Sprint(got.statuses) != fmt.Sprint(want) {
		l.Fatalf("%s answered %v, not %v", from.name, got.statuses, want)
	}
}

func (l *lab) wrk(to *server, limit time.Duration, load requests, mode string) sample {
	script, err := files.ReadFile("wrk.lua")
	l.must(err)
	url, environment := "http://"+to.address, os.Environ()
	if to.certificate != nil {
		url = "https://" + to.address
		environment = append(environment, "OPENSSL_CONF="+l.render("openssl.cnf", settings{TLS: to.certificate}))
	}
	command := exec.Command("wrk", "--threads", "1", "--connections", strconv.Itoa(connections), "--timeout", "5s",
		"--duration", fmt.Sprint(limit.Seconds()), "--script", l.file("wrk.lua", script), url,
		"--", load.path, mode, l.file("page", []byte(load.page)), load.mark)
	command.Env = environment
	before := l.cpu(to)
	wrk := testkit.Start(l, command)
	for !wrk.Exited() {
		time.Sleep(10 * time.Millisecond)
	}
	cpu := l.cpu(to) - before

	var result struct {
		Statuses            statuses
		Errors, WrongBodies int
		P99                 time.Duration
		Began, Ended        int64
	}
	_, line, _ := strings.Cut(wrk.Output(), "result ")
	if err := json.Unmarshal([]byte(line), &result); err != nil || result.Errors > 0 {
		l.Fatalf("wrk had trouble with %s:\n%s", to.name, wrk.Output())
	}
	if result.WrongBodies > 0 {
		l.Fatalf("%s sent %d replies with a wrong body; the statuses were %v", to.name, result.WrongBodies, result.Statuses)
	}
	got := sample{statuses: result.Statuses, began: time.UnixMicro(result.Began), cpu: cpu, p99: result.P99}
	got.took = time.UnixMicro(result.Ended).Sub(got.began)
	for _, count := range got.statuses {
		got.replies += count
	}
	return got
}

var client = &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{}}

// ask sends one request outside the measured load. Its status is 0 if there was no reply.
func ask(method, url string, header http.Header) (status int, body string) {
	request, err := http.NewRequest(method, url, nil)
	if err != nil {
		return 0, err.Error()
	}
	request.Header = header
	response, err := client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func answers(url string) bool {
	status, _ := ask(http.MethodGet, url, http.Header{})
	return status == http.StatusOK
}
