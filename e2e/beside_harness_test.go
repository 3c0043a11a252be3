//go:build unix

package e2e

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/fcgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"flashgate/internal/testkit"
)

const besideManual = "../docs/beside.md"

// proxies run the manual's example for each program. Of it and of the shipped file, only addresses and paths are changed.
var proxies = map[string]func(*shopProxy){"nginx": (*shopProxy).startNginx, "caddy": (*shopProxy).startCaddy, "traefik": (*shopProxy).startTraefik}

// shopProxy is the shop's own proxy, which serves shop.test by HTTPS and has flashgate beside it.
type shopProxy struct {
	*testkit.Process
	t             *testing.T
	name          string
	folder        string
	address, host string
	local         *strings.Replacer
	edits         []string // pairs of a text and its replacement, for a test of what the manual tells its reader to change
}

// newShopProxy serves shop both by FastCGI, as PHP does, and by HTTP.
func newShopProxy(t *testing.T, name string, gateway *node, shop http.Handler) *shopProxy {
	p := &shopProxy{t: t, name: name, folder: t.TempDir(), address: testkit.FreeAddress(t)}
	p.host = strings.Replace(p.address, "127.0.0.1", "shop.test", 1)
	byHTTP := httptest.NewServer(shop)
	t.Cleanup(byHTTP.Close)
	byFastCGI, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = byFastCGI.Close() })
	go func() { _ = fcgi.Serve(byFastCGI, shop) }()

	p.local = strings.NewReplacer("127.0.0.1:8080", gateway.Address, ":8079", fmt.Sprint(":", testkit.FreePort(t)),
		"127.0.0.1:9000", byFastCGI.Addr().String(), "http://127.0.0.1:3000", byHTTP.URL,
		"listen 443", "listen "+p.address, "address: :443", "address: "+p.address, "shop.example", "shop.test",
		"/etc/nginx/flashgate", p.folder+"/flashgate", "/etc/caddy", p.folder, "/etc/traefik", p.folder, "/etc/ssl/shop", p.folder, "/var/www/shop", p.folder+"/www")
	p.write("www/index.php", "")
	p.writeCertificate()
	return p
}

// writeCertificate borrows httptest's, since browsers take none with Ed25519.
func (p *shopProxy) writeCertificate() {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		p.t.Fatal(err)
	}
	p.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	p.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

func (p *shopProxy) localise(text string) string {
	return p.local.Replace(strings.NewReplacer(p.edits...).Replace(text))
}

func (p *shopProxy) write(name, text string) (path string) {
	path = filepath.Join(p.folder, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(p.localise(text)), 0o600)); err != nil {
		p.t.Fatal(err)
	}
	return path
}

func (p *shopProxy) start() *shopProxy {
	proxies[p.name](p)
	testkit.Eventually(p.t, p.name+" reaches flashgate", func() bool {
		if p.Exited() {
			p.t.Fatal(p.name + " did not start")
		}
		return p.visitor().open("/_flash/no-such-route").code() == "not_found"
	})
	return p
}

func (p *shopProxy) startNginx() {
	shipped, headers := readFile(p.t, "../configs/nginx/flashgate.conf"), ""
	p.write("flashgate.conf", shipped)
	for line := range strings.Lines(shipped) {
		if strings.HasPrefix(line, "add_header") {
			headers += line
		}
	}
	p.write("flashgate-headers.conf", headers)
	p.Process = runNginx(p.t, p.folder, p.localise(codeBlocks(p.t, besideManual, "nginx", 1)[0]))
}

func (p *shopProxy) startCaddy() {
	p.write("flashgate.caddy", readFile(p.t, "../configs/caddy/flashgate.caddy"))
	const offline = "{\n admin off\n auto_https off\n default_bind 127.0.0.1\n}\n"
	_, port, _ := net.SplitHostPort(p.address)
	example := strings.Replace(codeBlocks(p.t, besideManual, "caddyfile", 1)[0], "shop.example {",
		"https://:"+port+" {\n tls /etc/ssl/shop/cert.pem /etc/ssl/shop/key.pem", 1)
	command := exec.Command(testkit.Program(p.t, "caddy", "caddy"), "run", "--config", p.write("Caddyfile", offline+example))
	command.Env = append(os.Environ(), "XDG_CONFIG_HOME="+p.folder, "XDG_DATA_HOME="+p.folder)
	p.Process = testkit.Start(p.t, command)
}

func (p *shopProxy) startTraefik() {
	examples := codeBlocks(p.t, besideManual, "yaml", 3)
	p.write("dynamic/flashgate.yaml", readFile(p.t, "../configs/traefik/flashgate.yaml"))
	p.write("dynamic/shop.yaml", examples[2])
	const offline = "global: {checkNewVersion: false, sendAnonymousUsage: false}\n"
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), os.Getenv("HOME")+"/.cache")
	program, err := exec.LookPath(cache + "/flashgate/traefik-3.7/bin/traefik")
	if err != nil {
		if program, err = exec.LookPath("traefik"); err != nil {
			testkit.Skip(p.t, "traefik is not installed (run scripts/require-conda traefik 3.7)")
		}
	}
	command := exec.Command(program, "--configFile", p.write("traefik.yaml", offline+examples[1]))
	command.Env = append(os.Environ(), "FLASHGATE_ROOMS=drop, left,right")
	p.Process = testkit.Start(p.t, command)
}

// proxyVisitor keeps its cookies, follows no redirect, and sends each target as it is written.
type proxyVisitor struct {
	proxy   *shopProxy
	from    net.IP
	cookies map[string]string
}

func (p *shopProxy) visitor() *proxyVisitor {
	return &proxyVisitor{proxy: p, from: net.IPv4(127, 0, 0, 1), cookies: map[string]string{}}
}

func (v *proxyVisitor) open(target string, headers ...string) answer {
	return v.send(http.MethodGet, target, "", headers...)
}

func (v *proxyVisitor) send(method, target, body string, headers ...string) answer {
	ctx, cancel := context.WithTimeout(context.Background(), testkit.Timeout)
	defer cancel()
	dialer := tls.Dialer{NetDialer: &net.Dialer{LocalAddr: &net.TCPAddr{IP: v.from}}, Config: &tls.Config{InsecureSkipVerify: true, ServerName: "shop.test"}}
	conn, err := dialer.DialContext(ctx, "tcp", v.proxy.address)
	if err != nil {
		return answer{Err: err}
	}
	defer conn.Close()
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	var cookies []string
	for name, value := range v.cookies {
		cookies = append(cookies, name+"="+value)
	}
	if cookies != nil {
		headers = append(headers, "Cookie", strings.Join(cookies, "; "))
	}
	if body != "" {
		headers = append(headers, "Content-Length", fmt.Sprint(len(body)))
	}
	head := fmt.Sprintf("%s %s HTTP/1.1\r\nHost: %s\r\n", method, target, v.proxy.host)
	for i := 0; i < len(headers); i += 2 {
		head += headers[i] + ": " + headers[i+1] + "\r\n"
	}
	go func() { _, _ = io.WriteString(conn, head+"\r\n"+body) }() // a refusal can come before all is sent
	response, err := http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: method})
	if err != nil {
		return answer{Err: err}
	}
	defer response.Body.Close()
	for _, cookie := range response.Cookies() {
		v.cookies[cookie.Name] = cookie.Value
	}
	text, err := io.ReadAll(response.Body)
	return answer{Status: response.StatusCode, Header: response.Header, Body: string(text), Err: err}
}
