package config

import (
	"cmp"
	"encoding/json"
	"mime"
	"net/http"
	"regexp"
	"strings"
	"unicode"

	"flashgate/room"
	"flashgate/rules"
)

// limitKeys are the keys that only a rule with the action limit has.
var limitKeys = []string{"key", "limit", "burst", "algorithm", "scope", "on_outage", "max_wait", "concurrency", "headers"}

// Such a name is safe in a Redis key, a metric's label and a RateLimit header.
var ruleName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)

var redirectURL = regexp.MustCompile(`^(/|(?i:https?)://[^/])[!-~]{0,1000}$`)

// readRules reads the rules list. A rule can be keyed by buyer only if the file has a buyer section.
func readRules(list *value, rooms []room.Settings, hasBuyer bool) []rules.Rule {
	var read []rules.Rule
	lines := map[string]int{}
	deniesAll := ""
	for _, item := range list.list() {
		s := item.section(append([]string{"name", "match", "unless", "action", "shadow", "refusal", "cache", "room"}, limitKeys...)...)
		if !s.usable() {
			continue
		}
		rule := readRule(s, rooms, hasBuyer)
		if rule.ReadsPass() && len(rooms) == 0 {
			s.r.add(s.line, s.name+" uses pass, but the file has no rooms; add one, or use another source")
		}
		if line, taken := lines[rule.Name]; taken {
			s.get("name").failf("is also the name of the rule on line %d; give each rule its own", line)
		}
		lines[rule.Name] = rule.Line
		if (rule.Action == rules.Allow || rule.Action == rules.Deny) && deniesAll != "" {
			s.get("action").failf("is never reached, since the rule %s denies every request first; move this rule above it", deniesAll)
		}
		if rule.Action == rules.Deny && !rule.Shadow && !s.get("match").given() && rule.Unless == nil {
			deniesAll = cmp.Or(deniesAll, rule.Name)
		}
		read = append(read, rule)
	}
	if len(read) > rules.MaxRules {
		list.failf("lists more than %d rules; join some, since one rule can match many addresses, hosts or paths", rules.MaxRules)
	}
	return read
}

func readRule(s section, rooms []room.Settings, hasBuyer bool) rules.Rule {
	sources := sourceReader{hasBuyer: hasBuyer}
	rule := rules.Rule{
		Name:    s.need("name", "per-ip").matching("", ruleName, "1 to 64 letters, digits, dots, - and _"),
		Line:    s.line,
		Match:   sources.readMatch(s.get("match")),
		Unless:  readUnless(s.get("unless"), hasBuyer),
		Cache:   readCaching(s.get("cache")),
		Room:    readRuleRoom(s.get("room"), rooms),
		Action:  rules.Action(s.get("action").choice("limit", "allow", "deny")),
		Shadow:  s.get("shadow").boolean(false),
		Refusal: readRefusal(s.get("refusal")),
	}
	limitsNothing := !s.get("action").given() && !s.get("limit").given() && !s.get("concurrency").given()
	switch {
	case s.get("action").failed:
	case s.get("room").given() && limitsNothing:
		rule.Action = rules.Room
		s.useless("in a rule that names a room and has no limit", append([]string{"refusal", "shadow"}, limitKeys...)...)
	case rule.Cache != nil && limitsNothing:
		rule.Action = rules.Cache
		s.useless("in a rule that only caches", append([]string{"refusal", "shadow"}, limitKeys...)...)
	case rule.Action == rules.Limit:
		rule.Key = sources.readKey(s.get("key"))
		readLimit(s, &rule)
		if rule.Cache != nil && rule.Shadow {
			s.get("shadow").failf("cannot go together with cache, which has no shadow; give the limit a rule of its own")
		}
		if rule.Room != "" && rule.Shadow {
			s.get("shadow").failf("cannot go together with room, which has no shadow; give the limit a rule of its own")
		}
	case rule.Action == rules.Deny:
		s.useless("with action: deny, which refuses every request that matches", append([]string{"cache", "room"}, limitKeys...)...)
	default:
		s.useless("with action: allow, which counts and refuses nothing", append([]string{"refusal", "cache", "room"}, limitKeys...)...)
		if rule.Shadow {
			s.useless("with action: allow, which refuses nothing anyway", "shadow")
		}
		if !s.get("match").given() && rule.Unless == nil {
			s.get("action").failf("is allow with no match, which would turn every limit off; say whom it exempts, as in `match: {ip: [203.0.113.0/24]}`")
		}
	}
	return rule
}

// useless reports those of the keys that are given.
func (s section) useless(why string, keys ...string) {
	for _, key := range keys {
		if s.get(key).given() {
			s.get(key).failf("has no effect %s; remove it", why)
		}
	}
}

func readLimit(s section, rule *rules.Rule) {
	limit, burst := s.get("limit"), s.get("burst")
	rule.Rate = limit.rate(rules.Rate{})
	rule.Concurrency = int(s.get("concurrency").whole(0, 1, rules.MaxConcurrency))
	rule.Algorithm = rules.Algorithm(s.get("algorithm").choice("token_bucket", "fixed_window", "sliding_window"))
	rule.Burst = burst.whole(rule.Rate.Count, 1, rules.MaxRateCount)
	rule.Scope = rules.Scope(s.get("scope").choice("shared", "local"))
	rule.OnOutage = rules.Outage(s.get("on_outage").choice("local", "allow", "deny"))
	rule.MaxWait = s.get("max_wait").period("0s", "0s", rules.FormatPeriod(rules.MaxWait))
	rule.Headers = s.get("headers").boolean(false)

	switch {
	case !limit.given() && !s.get("concurrency").given():
		s.r.add(s.line, s.name+" does nothing; add a rate such as `limit: 100/1s`, a `concurrency`, a `cache`, a `room`, or `action: allow` or `deny`")
	case !limit.given():
		s.useless("without a limit", "burst", "algorithm", "on_outage", "headers")
		if rule.Scope == rules.Shared {
			s.useless("on concurrency, which each gateway counts for itself", "scope")
		}
	case rule.Rate.Off():
		limit.failf("is off, so it limits nothing; remove it, or keep a rate and add `shadow: true`")
	case rule.Algorithm != rules.TokenBucket:
		s.useless("with "+string(rule.Algorithm)+", since only token_bucket saves turns up", "burst")
	case float64(rule.Burst)/float64(rule.Rate.Count)*float64(rule.Rate.Per) > float64(rules.MaxRefill):
		burst.failf("would take over a year to refill at %s; lower it, or raise the limit", rule.Rate)
	}
	if rule.Scope == rules.Local {
		s.useless("with scope: local, which never asks Redis", "on_outage")
	}
}

func readRefusal(v *value) rules.Refusal {
	s := v.section("status", "type", "body", "redirect")
	if redirect := s.get("redirect"); redirect.given() {
		s.useless("with redirect, which always answers 303", "status", "type", "body")
		return rules.Refusal{Redirect: redirect.matching("", redirectURL, "a path such as /drop, or an http or https URL, in ASCII")}
	}
	status, kind, body := s.get("status"), s.get("type"), s.get("body")
	refusal := rules.Refusal{Status: int(status.whole(0, 0, 999)), Type: kind.text(""), HasBody: body.given()}
	refusal.Body, _ = body.exact()
	if status.usable() && refusal.Status != http.StatusOK && (refusal.Status < 400 || refusal.Status > 599) {
		status.failf("is %s; it must be from 400 to 599, or 200 for a script that looks only at the body", status.quoted())
	}
	if len(refusal.Body) > rules.MaxRefusalBody {
		body.failf("is longer than %d KiB; shorten it", rules.MaxRefusalBody>>10)
	}

	isJSON := json.Valid([]byte(refusal.Body))
	mediaType, _, err := mime.ParseMediaType(refusal.Type)
	switch {
	case !body.given():
		s.useless("without a body", "type")
	case !kind.given() && isJSON:
		refusal.Type = "application/json"
	case !kind.given():
		refusal.Type = http.DetectContentType([]byte(refusal.Body))
	case err != nil || !strings.Contains(mediaType, "/") || strings.ContainsFunc(refusal.Type, unicode.IsControl):
		kind.failf("is %s, which is not a media type; write it like application/json or text/html; charset=utf-8", kind.quoted())
	case !isJSON && (mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")):
		body.failf("is not JSON, which its type promises; mend it, and put it in single quotes")
	}
	return refusal
}
