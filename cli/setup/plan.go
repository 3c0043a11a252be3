// Package setup writes a first config file and its secrets, and makes the code that connects a shop.
package setup

import (
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
)

// Plan is what the owner has chosen. Path, Shop and Kind are required.
type Plan struct {
	Path        string
	Shop        *url.URL
	Kind        Kind
	Listen      string
	AdminListen string
	AdminURL    *url.URL
	Storefront  *url.URL
	Redis       string
}

// SecretsPath is named after the config file, so that two files in one folder do not share it.
func (p *Plan) SecretsPath() string { return p.stem() + ".env" }

func (p *Plan) stem() string { return strings.TrimSuffix(p.Path, filepath.Ext(p.Path)) }

// chooseListeners fills in those that the owner left open, on ports that nothing else in the plan has.
func (p *Plan) chooseListeners() error {
	if p.AdminListen == "" && p.AdminURL != nil && p.AdminURL.Scheme == "http" && p.AdminURL.Path == "" &&
		net.ParseIP(p.AdminURL.Hostname()).IsPrivate() {
		p.AdminListen = net.JoinHostPort(p.AdminURL.Hostname(), portOf(p.AdminURL))
	}
	if p.Listen == "" {
		p.Listen = p.unusedFrom(8080)
	}
	if p.AdminListen == "" {
		p.AdminListen = p.unusedFrom(9090)
	}
	for _, listen := range []string{p.Listen, p.AdminListen} {
		if listensAt(listen, p.Shop) {
			return fmt.Errorf("flashgate cannot listen on %s, which is the shop's own address; give it another port", listen)
		}
	}
	return nil
}

func (p *Plan) unusedFrom(port int) string {
	for ; ; port++ {
		suffix := ":" + strconv.Itoa(port)
		listen := "127.0.0.1" + suffix
		if !listensAt(listen, p.Shop) && !listensAt(listen, p.Storefront) &&
			!strings.HasSuffix(p.Listen, suffix) && !strings.HasSuffix(p.AdminListen, suffix) {
			return listen
		}
	}
}

func listensAt(listen string, address *url.URL) bool {
	host, port, _ := net.SplitHostPort(listen)
	if address == nil || port != portOf(address) {
		return false
	}
	everywhere := host == "" || net.ParseIP(host).IsUnspecified()
	return host == address.Hostname() || IsLocal(address.Hostname()) && (everywhere || host == "localhost" || host == "127.0.0.1")
}
