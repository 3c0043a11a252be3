package pagecache

import (
	"bytes"
	"net/http"
	"net/url"

	"flashgate/gateway/http1"
	"flashgate/gateway/request"
)

const maxKey = 4 << 10

// bypass is why a request goes to the shop as it is.
type bypass string

const (
	otherMethod   bypass = "method"
	authorization bypass = "authorization"
	ownCookie     bypass = "cookie"
	otherQuery    bypass = "query"
	notPlain      bypass = "request"
	longKey       bypass = "long-key"
)

func (b bypass) status() string {
	if b == otherMethod {
		return "fwd=method"
	}
	return "fwd=bypass; detail=" + string(b)
}

func (b bypass) describe() string {
	return map[bypass]string{
		otherMethod: "its method", authorization: "its Authorization header", ownCookie: "the cookie", otherQuery: "the query parameter",
		notPlain: "its body or upgrade", longKey: "its length",
	}[b]
}

// key is all of a request that the shop learns of in a fetch. Its parts are joined by line feeds, which none can hold.
type key struct {
	text     []byte
	resource int // how much of text is the same for all variants

	scheme  string
	target  []byte // the path as sent, and the parameters of key_query
	origin  []byte // if it is one of cors.origins
	culprit []byte // the name of the cookie or parameter that caused a bypass

	acceptEncoding []byte // the request's first such line
}

// read makes the key of the request's resource, or says why the request is not for the cache.
func (k *key) read(req *request.Request, p *Policy) bypass {
	k.origin, k.culprit, k.acceptEncoding = nil, nil, nil
	if method := string(req.Method()); method != http.MethodGet && method != http.MethodHead {
		return otherMethod
	}
	if req.Length() != 0 || req.Head().Upgrade {
		return notPlain
	}
	if why := k.readFields(req, p); why != "" {
		return why
	}
	if why := k.readTarget(req, p); why != "" {
		return why
	}
	if k.scheme = "http"; req.Secure() {
		k.scheme = "https"
	}
	k.text = append(append(k.text[:0], p.id...), k.scheme...)
	for _, part := range [...][]byte{req.Host(), k.target, k.origin} {
		k.text = append(append(k.text, '\n'), part...)
	}
	if k.resource = len(k.text); k.tooLong() {
		return longKey
	}
	return ""
}

func (k *key) accepted() codings { return readCodings(k.acceptEncoding) }

func (k *key) tooLong() bool { return len(k.text) > maxKey }

// readFields also takes a listed Origin, because some shops say Vary: Origin only to a request that has one.
func (k *key) readFields(req *request.Request, p *Policy) bypass {
	fields := req.Head().Fields
	for i := range fields {
		switch name, value := fields[i].Name, fields[i].Value; {
		case http1.EqualFold(name, "authorization"):
			return authorization
		case k.acceptEncoding == nil && http1.EqualFold(name, acceptEncoding):
			k.acceptEncoding = value
		case http1.EqualFold(name, "origin"):
			for _, origin := range p.origins {
				if string(value) == origin {
					k.origin = value
				}
			}
		case len(p.SkipCookies) > 0 && http1.EqualFold(name, "cookie"):
			for rest := value; len(rest) > 0; {
				var pair []byte
				pair, rest = http1.Cut(rest, ';')
				if k.culprit = cookieName(pair); p.SkipCookies.Matches(k.culprit) {
					return ownCookie
				}
			}
			k.culprit = nil
		}
	}
	return ""
}

func cookieName(pair []byte) []byte {
	name, _ := http1.Cut(pair, '=')
	return http1.Trim(name)
}

func (k *key) readTarget(req *request.Request, p *Policy) bypass {
	k.target = append(k.target[:0], req.Path()...)
	separator := byte('?')
	for rest := req.Query(); len(rest) > 0; {
		var pair []byte
		pair, rest = http1.Cut(rest, '&')
		name, _ := http1.Cut(pair, '=')
		if bytes.IndexByte(name, '%') >= 0 {
			decoded, _ := url.QueryUnescape(string(name))
			name = []byte(decoded)
		}
		// Some shops take a semicolon for the start of another parameter.
		switch plain := bytes.IndexByte(pair, ';') < 0; {
		case len(pair) == 0:
		case plain && p.KeyQuery.Matches(name):
			k.target, separator = append(append(k.target, separator), pair...), '&'
		case !plain || !p.IgnoreQuery.Matches(name):
			k.culprit = name
			return otherQuery
		}
	}
	return ""
}

// variant completes the key with the request's header lines that a page varies by. They are what a fetch sends.
func (k *key) variant(req *request.Request, vary []string) []byte {
	k.text = k.text[:k.resource]
	if len(vary) > 0 {
		k.text = append(k.text, '\n')
	}
	fields := req.Head().Fields
	for _, name := range vary {
		if name == acceptEncoding {
			k.text = http1.AppendField(k.text, name, k.accepted().offer())
			continue
		}
		for i := range fields {
			if fields[i].Kind == http1.Ordinary && http1.EqualFold(fields[i].Name, name) {
				k.text = http1.AppendField(k.text, name, fields[i].Value)
			}
		}
	}
	return k.text
}
