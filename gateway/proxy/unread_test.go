package proxy_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"flashgate/gateway/proxy"
	"flashgate/internal/testkit"
)

const query = `{"password":"hunter2","query":"{ me }"}`

func replyText(status int, contentType, body string, fields ...string) string {
	head := append([]string{fmt.Sprintf("HTTP/1.1 %d Status", status), "Content-Type: " + contentType}, fields...)
	return fmt.Sprintf("%s\r\nContent-Length: %d\r\n\r\n%s", strings.Join(head, "\r\n"), len(body), body)
}

// tellReuse answers with the request's number on its connection, and with whether it asks for a close.
func tellReuse(c *call) {
	c.body()
	c.say(ok(fmt.Sprint(c.number, c.Close)))
}

func TestOnlyABodyThatCanBeNoRequestKeepsItsConnection(t *testing.T) {
	for request, keeps := range map[string]bool{
		post("/", query):                          true,
		post("/", `[1, 2]`):                       true,
		post("/", "add-to-cart=10&quantity=1"):    true,
		requestText("PATCH /", query):             true,
		requestText("GET /", query):               false,
		post("/", query+"\n"):                     false,
		post("/", query+"\rGET /"):                false,
		post("/", "UN"):                           false,
		post("/", "GET /?a="):                     false,
		post("/", " {}"):                          false,
		post("/", "GET\t/?a="):                    false,
		post("/", "GET\xa0/?a="):                  false,
		post("/", "{"+largePage+"}"):              false,
		chunkedRequest("POST /", []string{query}): false,
	} {
		client := dial(t, startGateway(t, startShop(t, tellReuse).config()).Address)
		first, next := client.Send(request).Receive().Text, client.Send(get("/")).Receive().Text
		if want := map[bool]string{true: "1 false, 2 false", false: "1 true, 1 false"}[keeps]; first+", "+next != want {
			t.Errorf("%.120q: got %s, %s; want %s", request, first, next, want)
		}
	}
}

func TestPostsShareAConnection(t *testing.T) {
	overBothSchemes(t, func(t *testing.T, start func(func(*call)) *shop) {
		shop := start(echoBody)
		client := dial(t, startGateway(t, shop.config()).Address)
		for range 50 {
			client.Send(post("/graphql", query)).Expect(query)
		}
		if got := shop.accepted.Load(); got > 3 { // a pause of half a second costs one
			t.Errorf("50 requests took %d connections", got)
		}
	})
}

// startCarelessShop never reads a body. It answers a request with its method and target, and any other first line with
// what complain makes of it.
func startCarelessShop(t *testing.T, complain func(line string) string) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	requestLine := regexp.MustCompile(`^([A-Z]+ /\S*) HTTP/1.1\r\n$`)
	serve := func(conn net.Conn) {
		defer conn.Close()
		for lines := bufio.NewReader(conn); ; {
			first, err := lines.ReadString('\n')
			for line := first; err == nil && line != "\r\n"; {
				line, err = lines.ReadString('\n')
			}
			if err != nil {
				return
			}
			reply := complain(first)
			if match := requestLine.FindStringSubmatch(first); match != nil {
				reply = ok(match[1])
			}
			if _, _ = io.WriteString(conn, reply); !strings.HasPrefix(reply, "HTTP/") {
				return
			}
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return listener.Addr().String()
}

func complaints() map[string]func(line string) string {
	all := map[string]func(string) string{
		"no status line": func(line string) string { return "<html>" + line },
		"JSON that names the method": func(line string) string {
			return replyText(http.StatusMethodNotAllowed, "application/json", fmt.Sprintf(`{"detail":%q}`, strings.ToUpper(line)))
		},
		"a JSON 400 with the line": func(line string) string { return replyText(400, "application/json", fmt.Sprintf(`{"error":%q}`, line)) },
		"a JSON 400 with its start": func(line string) string {
			return replyText(400, "application/json", fmt.Sprintf(`{"error":%.25q}`, line))
		},
		"a 404 with the line":        func(line string) string { return replyText(404, "text/plain", "Cannot "+line) },
		"an error, and then a reply": func(line string) string { return replyText(http.StatusBadRequest, "text/plain", line) + ok(line) },
	}
	for _, status := range []int{400, 405, 414, 431, 501, 505} {
		all[fmt.Sprint(status)] = func(line string) string { return replyText(status, "text/html", line) }
	}
	return all
}

func TestAnUnreadBodyReachesNobodyAndStopsTheReuse(t *testing.T) {
	for name, complain := range complaints() {
		t.Run(name, func(t *testing.T) {
			shop := startCarelessShop(t, complain)
			client := dial(t, startGateway(t, inFrontOf(shop)).Address)
			client.Send(post("/login", query)).Expect("POST /login")
			client.Send(get("/mine")).Expect("GET /mine")

			testkit.Eventually(t, "a POST meets the unread body", func() bool {
				client = dial(t, startGateway(t, inFrontOf(shop)).Address)
				client.Send(post("/login", query)).Expect("POST /login")
				got := client.Send(post("/mine", "{}")).Receive()
				if got.Text != "POST /mine" && !strings.Contains(got.Text, `"shop_down"`) {
					t.Fatalf("got %d %q", got.StatusCode, got.Text)
				}
				return got.StatusCode == http.StatusBadGateway
			})
			for range 5 {
				client.Send(post("/later", query)).Expect("POST /later")
			}
		})
	}
}

func TestAGetThatMetAnUnreadBodyWarnsThePosts(t *testing.T) {
	client := dial(t, startGateway(t, inFrontOf(startCarelessShop(t, complaints()["400"]))).Address)
	for _, line := range []string{"POST /1", "GET /2", "POST /3", "POST /4", "POST /5"} {
		client.Send(requestText(line, map[byte]string{'P': query}[line[0]])).Expect(line)
	}
}

func TestACrowdAtACarelessShopGetsOnlyItsOwnReplies(t *testing.T) {
	g := startGateway(t, inFrontOf(startCarelessShop(t, complaints()["an error, and then a reply"])))
	var crowd sync.WaitGroup
	for visitor := range 16 {
		client := dial(t, g.Address)
		crowd.Go(func() {
			for i := range 20 {
				line, body := fmt.Sprintf("GET /%d/%d", visitor, i), ""
				if (i+visitor)%2 == 0 {
					line, body = "POST"+line[len("GET"):], query
				}
				got := client.Send(requestText(line, body)).Receive()
				if got.Text != line && (body == "" || !strings.Contains(got.Text, `"shop_down"`)) {
					t.Errorf("%s got %d %q", line, got.StatusCode, got.Text)
				}
			}
		})
	}
	crowd.Wait()
}

func TestTheGatewaysOwnRequestsAndFormsNeverFollowABody(t *testing.T) {
	g := startGateway(t, startShop(t, tellReuse).config())
	client := dial(t, g.Address)
	client.Send(post("/", query)).Receive()
	client.Send(requestText("POST /checkout", "a=b", "Accept: text/html,*/*")).Expect("1 false")
	if got, err := g.proxy.Fetch(t.Context(), proxy.Question{Path: "/"}); string(got.Body) != "1 false" || err != nil {
		t.Errorf("Fetch got %q, %v", got.Body, err)
	}
}

func TestTheShopsOwnErrorsPassAndKeepTheReuse(t *testing.T) {
	for name, test := range map[string]struct{ request, reply string }{
		"a query's mistake":      {post("/error", "{}"), replyText(400, "application/graphql-response+json", `{"errors":["no password"]}`)},
		"a wrong method":         {post("/error", "{}"), replyText(405, "application/json; charset=utf-8", `{"detail":"no POST"}`)},
		"an error behind Apache": {post("/error", "{}"), replyText(400, "application/json", `{"code":"invalid_coupon"}`, "Connection: close")},
		"its own body quoted":    {post("/error", query), replyText(422, "application/json", `{"input":`+query+`}`)},
		"a bad link":             {get("/error"), replyText(400, "text/html", "bad link")},
		"no such page":           {post("/error", "{}"), replyText(404, "text/html", "not here")},
	} {
		t.Run(name, func(t *testing.T) {
			client := dial(t, startGateway(t, startShop(t, func(c *call) {
				if c.RequestURI != "/error" {
					tellReuse(c)
					return
				}
				c.body()
				c.say(test.reply)
			}).config()).Address)
			client.Send(post("/", query)).Receive()
			client.Send(test.request).ExpectText(strings.Replace(test.reply, "Connection: close\r\n", "", 1))
			if got := client.Send(post("/", query)).Receive().Text; !strings.HasSuffix(got, "false") {
				t.Errorf("the next body asks for a close: %s", got)
			}
		})
	}
}

func TestJSONErrorsThatEndTheirConnectionsStopTheReuse(t *testing.T) {
	parseError := replyText(400, "application/json", `{"error":"Client Error"}`, "Connection: close")
	client := dial(t, startGateway(t, inFrontOf(startCarelessShop(t, func(string) string { return parseError }))).Address)
	for range 3 {
		testkit.Eventually(t, "a POST meets the unread body", func() bool {
			return client.Send(post("/", query)).Receive().StatusCode == http.StatusBadRequest
		})
	}
	for range 5 {
		client.Send(post("/later", query)).Expect("POST /later")
	}
}

// The side that closes first keeps the port for a minute.
func TestTheShopGetsTimeToCloseFirst(t *testing.T) {
	stillOpen := make(chan bool, 1)
	client := dial(t, startGateway(t, startShop(t, func(c *call) {
		echoBody(c)
		_ = c.conn.SetReadDeadline(time.Now().Add(20 * time.Millisecond))
		_, err := c.reader.Peek(1)
		stillOpen <- err != io.EOF
		_ = c.conn.Close()
	}).config()).Address)
	for _, body := range []string{"two\nlines", largePage} {
		waited := false
		for try := 0; try < 5 && !waited; try++ { // a busy machine can stall the shop for longer than the gateway waits
			client.Send(post("/", body)).Expect(body)
			waited = <-stillOpen
		}
		if !waited {
			t.Errorf("after a body of %d bytes the gateway closes first", len(body))
		}
	}
}
