package config

import (
	"net/textproto"
	"regexp"
	"slices"

	"flashgate/rules"
)

// maxKeyHeaders is as many as a page's Vary may name.
const maxKeyHeaders = 16

var (
	headerGlob  = regexp.MustCompile(`^[A-Za-z0-9_.*-]+$`)
	wholeHeader = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)

	// A fetch takes none of unkeyedHeaders from a visitor.
	unkeyedHeaders = parseGlobs("host accept-encoding range if-* content-length transfer-encoding connection upgrade expect te trailer " +
		"keep-alive proxy-* x-forwarded-for x-forwarded-proto x-forwarded-host x-request-id")
	personalHeaders = parseGlobs("cookie authorization")
	// Without one of neededHeaders, a browser or a cache in front would misread the page.
	neededHeaders = []string{"Content-Type", "Content-Encoding", "Location", "Vary"}
)

func readKeyHeaders(v *value) (names []string) {
	items := v.list()
	for _, item := range items {
		switch name := item.matching("", wholeHeader, "one header's whole name, with no * and no value, such as X-Currency"); {
		case personalHeaders.Matches([]byte(name)):
			item.failf("is %s, which the cache never sends, so that nothing personal is stored; remove it, and list cookies that change the page in skip_cookies", name)
		case unkeyedHeaders.Matches([]byte(name)):
			item.failf("is %s, which the gateway handles itself; remove it", name)
		default:
			names = append(names, textproto.CanonicalMIMEHeaderKey(name))
		}
	}
	if len(items) > maxKeyHeaders {
		v.failf("lists more than %d headers; keep those that change the page, and move the others to ignore_headers", maxKeyHeaders)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func readHeaderGlobs(v *value) rules.Globs {
	return readNamesLike(v, headerGlob, "one header's name, with no value; for several, write a list such as [X-App-Version, \"X-Trace-*\"]")
}

func readDropHeaders(v *value) rules.Globs {
	globs := readHeaderGlobs(v)
	if i := slices.IndexFunc(neededHeaders, func(name string) bool { return globs.Matches([]byte(name)) }); i >= 0 {
		v.failf("would drop %s, without which the page is misread; list only the headers that name a session", neededHeaders[i])
	}
	return globs
}
