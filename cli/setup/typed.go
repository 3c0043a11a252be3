package setup

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Kind is the shop's software. Each has a template of its name.
type Kind string

// The kinds.
const (
	WooCommerce Kind = "woocommerce"
	Vendure     Kind = "vendure"
	Other       Kind = "other"
)

var (
	portAlone = regexp.MustCompile(`^:?(\d+)$`)
	hostName  = regexp.MustCompile(`^([a-z0-9_-]+\.)*[a-z_][a-z0-9_-]*\.?$|^[0-9]+[a-z_-][a-z0-9_-]*$`)
)

// tidy drops what comes along with pasted text, and turns full-width letters into plain ones.
func tidy(typed string) string {
	return strings.TrimFunc(norm.NFKC.String(typed), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Quotation_Mark) || strings.ContainsRune("<>`", r)
	})
}

// ParseKind takes a kind's name, or its number in the question.
func ParseKind(typed string) (Kind, error) {
	switch strings.ToLower(strings.Join(strings.Fields(tidy(typed)), "")) {
	case "woocommerce", "woo", "wordpress", "1":
		return WooCommerce, nil
	case "vendure", "2":
		return Vendure, nil
	case "other", "3":
		return Other, nil
	}
	return "", errors.New("write woocommerce, vendure or other")
}

// ParseURL takes a web address as people type it. A port alone is on this machine. Without a scheme, a public name
// with no port means https, and all else http. The query is dropped. No error quotes the text, which may hold a password.
func ParseURL(typed string) (*url.URL, error) {
	text := portAlone.ReplaceAllString(tidy(typed), "127.0.0.1:$1")
	hasScheme := strings.Contains(text, "://")
	if !hasScheme {
		text = "http://" + strings.TrimPrefix(text, "//")
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || strings.HasSuffix(parsed.Host, ":") {
		return nil, errors.New("this is not a web address; write it like 127.0.0.1:3000 or https://shop.example")
	}
	host := strings.ToLower(parsed.Hostname())
	ip, err := netip.ParseAddr(host)
	switch {
	case parsed.User != nil:
		return nil, errors.New("the address cannot have a user or a password; leave them out")
	case strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }):
		return nil, errors.New("write an international name in its ASCII form, which starts with xn--")
	case err != nil && !hostName.MatchString(host) || host == "http" || host == "https":
		return nil, errors.New("this has no host name or IP address; write it like 127.0.0.1:3000 or https://shop.example")
	case parsed.Port() != "" && !isPort(parsed.Port()):
		return nil, errors.New("the port must be from 1 to 65535")
	}
	address := &url.URL{Scheme: parsed.Scheme, Host: strings.ToLower(parsed.Host), Path: strings.TrimRight(parsed.Path, "/")}
	publicName := !ip.IsValid() && strings.Contains(host, ".") && !IsLocal(host)
	if !hasScheme && (parsed.Port() == "443" || parsed.Port() == "" && publicName) {
		address.Scheme = "https"
	}
	// Servers print 0.0.0.0 for "every interface", which nobody can connect to.
	if ip.IsUnspecified() {
		address.Host = net.JoinHostPort("127.0.0.1", portOf(address))
	}
	address.Host = strings.TrimSuffix(address.Host, ":"+defaultPorts[address.Scheme])
	return address, nil
}

// ParseListen takes HOST:PORT, :PORT for every interface, or a port alone for this machine only.
func ParseListen(typed string) (string, error) {
	text := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(tidy(typed)), "http://"), "/")
	if isPort(text) {
		text = "127.0.0.1:" + text
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil || !isPort(port) || host != "" && net.ParseIP(host) == nil && !hostName.MatchString(host) {
		return "", errors.New("write a host and port such as 127.0.0.1:8080, or :8080 for every interface")
	}
	return text, nil
}

// ParseRedis also takes a bare HOST:PORT, or a port alone. The config's reader checks the rest.
func ParseRedis(typed string) (string, error) {
	text := portAlone.ReplaceAllString(strings.Trim(strings.TrimSpace(typed), `"'`), "127.0.0.1:$1")
	if text == "" || strings.ContainsFunc(text, unicode.IsSpace) {
		return "", errors.New("write it like redis://127.0.0.1:6379, and percent-encode a space in a password")
	}
	if !strings.Contains(text, "://") {
		text = "redis://" + text
	}
	return text, nil
}

// IsLocal reports whether only this machine can reach the host.
func IsLocal(host string) bool {
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || net.ParseIP(host).IsLoopback()
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

func portOf(address *url.URL) string { return cmp.Or(address.Port(), defaultPorts[address.Scheme]) }
