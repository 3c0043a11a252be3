package request

import (
	"bytes"

	"flashgate/gateway/http1"
)

// maxHostName is the longest name that DNS has.
const maxHostName = 253

// HostName is the host in the visitor's address bar, without its port. A trusted proxy may have put it in X-Forwarded-Host.
func (r *Request) HostName() []byte {
	host := r.host
	if forwarded := r.head.First(http1.ForwardedHost); r.peerTrusted && len(forwarded) > 0 {
		host, _ = http1.Cut(forwarded, ',')
	}
	return WithoutPort(http1.Trim(host))
}

// WithoutPort also takes the brackets off an IPv6 address.
func WithoutPort(host []byte) []byte {
	if address, bracketed := bytes.CutPrefix(host, []byte("[")); bracketed {
		address, _ = http1.Cut(address, ']')
		return address
	}
	name, _ := http1.Cut(host, ':')
	return name
}

// WithoutWWW is the name that a host shares with its twin: store.example for itself, and for www.store.example.
func WithoutWWW(name []byte) []byte {
	const www = "www."
	if len(name) > len(www) && http1.EqualFold(name[:len(www)], www) {
		return name[len(www):]
	}
	return name
}

// InDomain reports whether a host is the domain or one of its subdomains. No host is in the empty domain.
func InDomain(name []byte, domain string) bool {
	start := len(name) - len(domain)
	return domain != "" && start >= 0 && http1.EqualFold(name[start:], domain) && (start == 0 || name[start-1] == '.')
}

// CookieDomain is the Domain of the gateway's own cookies, or nil for the request's host alone. configured is cookie_domain.
//
// A browser drops a cookie whose Domain does not cover the address bar's host, and a proxy in front may have replaced Host
// with an internal name. So without the setting, only a name with www. is taken to be the visitor's.
func (r *Request) CookieDomain(configured string) []byte {
	name := r.HostName()
	if InDomain(name, configured) {
		return name[len(name)-len(configured):]
	}
	if bare := WithoutWWW(name); len(bare) < len(name) && isDomain(bare) && !mayBePublicSuffix(bare) {
		return bare
	}
	return nil
}

// TwinDomain is the Domain with which a cookie follows the response, if that is a redirect between a host and its www.
// Otherwise it is nil.
func (r *Request) TwinDomain() []byte {
	if r.Ctx.Response.StatusCode()/100 != 3 {
		return nil
	}
	for name, value := range r.Ctx.Response.Header.All() { // Peek knows only one spelling of the shop's field
		if !http1.EqualFold(name, "location") {
			continue
		}
		_, to, _ := bytes.Cut(value, []byte("//"))
		if end := bytes.IndexAny(to, "/?#"); end >= 0 {
			to = to[:end]
		}
		from, to := r.HostName(), WithoutPort(to)
		if bare := WithoutWWW(from); len(from) != len(to) && http1.EqualFold(bare, WithoutWWW(to)) && isDomain(bare) {
			return bare
		}
	}
	return nil
}

func isDomain(name []byte) bool {
	for _, c := range name {
		if letter := c | 0x20; (letter < 'a' || letter > 'z') && (c < '0' || c > '9') && c != '-' && c != '.' {
			return false
		}
	}
	return len(name) <= maxHostName && bytes.IndexByte(name, '.') > 0
}

// mayBePublicSuffix knows the form of names such as gov.uk and com.cn, for which browsers take no cookie.
func mayBePublicSuffix(domain []byte) bool {
	label, country := http1.Cut(domain, '.')
	return len(label) <= len("gov") && len(country) == len("uk")
}
