package config

import (
	"regexp"
	"slices"
	"strings"

	"flashgate/rules"
)

// Cache bounds the page cache of each gateway.
type Cache struct {
	MaxSize int64 // default 64MiB
	MaxPage int64 // default 2MiB, or MaxSize if that is less
}

func readCache(v *value) Cache {
	s := v.section("max_size", "max_page")
	cache := Cache{MaxSize: s.get("max_size").size("64MiB", "16KiB", "1TiB"), MaxPage: s.get("max_page").size("2MiB", "1KiB", "256MiB")}
	if s.get("max_page").usable() && cache.MaxPage > cache.MaxSize {
		s.get("max_page").failf("is above max_size, so such a page could never be kept; lower it, or raise max_size")
	}
	cache.MaxPage = min(cache.MaxPage, cache.MaxSize)
	return cache
}

// maxNames bounds each list of names, all of which a request is held against.
const maxNames = 100

// clickIDs are what ads, mailings and social networks add to a link, for scripts in the page to read.
const clickIDs = "utm_* gclid gclsrc dclid gbraid wbraid gad_* srsltid _gl _ga fbclid igshid igsh msclkid ttclid twclid " +
	"li_fat_id epik sccid rdt_cid yclid mc_cid mc_eid _kx _hsenc _hsmi mkt_tok"

var (
	defaultIgnoreQuery = parseGlobs(clickIDs)
	oneName            = regexp.MustCompile(`^[^\s=;,&?]+$`)
)

func parseGlobs(names string) (globs rules.Globs) {
	for name := range strings.FieldsSeq(names) {
		globs = append(globs, rules.ParseGlob(name))
	}
	return globs
}

func readCaching(v *value) *rules.Caching {
	if !v.given() {
		return nil
	}
	s := v.section("for", "stale", "skip_cookies", "drop_cookies", "ignore_query", "key_query", "key_headers", "ignore_headers", "drop_headers")
	if skip := s.get("skip_cookies"); s.usable() && !skip.given() {
		skip.failf("is missing; list the cookies of visitors who must see their own page, as in " +
			"`skip_cookies: [session, \"cart_*\"]`, or write [] if everybody sees the same")
	}
	caching := &rules.Caching{
		For: s.need("for", "2s").period("1s", "1ms", "24h"), Stale: s.get("stale").period("30s", "0s", "24h"),
		SkipCookies: readNames(s.get("skip_cookies")), DropCookies: readNames(s.get("drop_cookies")),
		IgnoreQuery: defaultIgnoreQuery, KeyQuery: readNames(s.get("key_query")),
		KeyHeaders: readKeyHeaders(s.get("key_headers")), IgnoreHeaders: readHeaderGlobs(s.get("ignore_headers")), DropHeaders: readDropHeaders(s.get("drop_headers")),
	}
	if ignore := s.get("ignore_query"); ignore.given() {
		caching.IgnoreQuery = readNames(ignore)
	}
	return caching
}

func readNames(v *value) rules.Globs {
	return readNamesLike(v, oneName, "one name, with no value; for several, write a list such as [a, b]")
}

func readNamesLike(v *value, form *regexp.Regexp, expected string) rules.Globs {
	items := v.list()
	for _, item := range items {
		item.matching("", form, expected)
	}
	if len(items) > maxNames {
		v.failf("lists more than %d names; let * stand for the part in which they differ", maxNames)
	}
	return readGlobs(items)
}

// Caches reports whether some rule caches.
func (c *Config) Caches() bool {
	return slices.ContainsFunc(c.Rules, func(rule rules.Rule) bool { return rule.Cache != nil })
}
