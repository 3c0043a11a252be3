package config

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"flashgate/rules"
)

// sourceReader reads the sources of one rule, which depend on its paths and on the rest of the file.
type sourceReader struct {
	hasBuyer bool
	paths    []rules.Pattern
	badPath  bool
}

func readUnless(v *value, hasBuyer bool) (unless []rules.Match) {
	for _, item := range v.filledList() {
		if item.usable() && item.node.Kind == yaml.MappingNode && len(item.node.Content) == 0 {
			item.failf("is empty, which would exempt every request; add methods, host, path, ip or where")
		}
		sources := sourceReader{hasBuyer: hasBuyer}
		unless = append(unless, sources.readMatch(item))
	}
	if len(unless) > rules.MaxUnless {
		v.failf("lists more than %d matches; join some, since one can list many paths or addresses", rules.MaxUnless)
	}
	return unless
}

func (r *sourceReader) readMatch(v *value) rules.Match {
	s := v.section("methods", "host", "path", "ip", "where")
	if s.usable() && len(s.node.Content) == 0 {
		s.failf("is empty; add methods, host, path, ip or where, or remove it to match every request")
	}
	var match rules.Match
	for _, item := range s.get("methods").filledList() {
		method := strings.ToUpper(item.text(""))
		if item.usable() && (!rules.IsToken(method) || method == "*" || method == "ANY" || method == "ALL" || strings.Contains(method, "|")) {
			item.failf("is %s, which is not a method; write a list such as [GET, POST], or leave methods out to match all", item.quoted())
		}
		match.Methods = append(match.Methods, method)
	}
	match.Hosts, _ = parseEach(s.get("host"), rules.ParseHost)
	match.Paths, r.badPath = parseEach(s.get("path"), rules.ParsePattern)
	r.paths = match.Paths
	if len(s.get("ip").filledList()) > 0 {
		match.IPs = s.get("ip").networks()
	}
	for _, entry := range s.get("where").entries() {
		match.Where = append(match.Where, r.readCondition(entry))
	}
	if where := s.get("where"); where.usable() && len(match.Where) == 0 {
		where.failf("is empty; add a source and its value, as in `query:id: 42`, or remove it")
	}
	return match
}

// parseEach reads one value or a list of them.
func parseEach[T any](list *value, parse func(string) (T, error)) (all []T, failed bool) {
	for _, item := range list.filledList() {
		if text, ok := item.scalar(); ok {
			if parsed, err := parse(text); err != nil {
				item.wrong(text, err)
			} else {
				all = append(all, parsed)
			}
		}
		failed = failed || item.failed
	}
	return all, failed || list.failed
}

// wrong reports a parser's error, unless that would show what ${NAME} stands for.
func (v *value) wrong(text string, err error) {
	if v.node.Kind == yaml.ScalarNode && reference.MatchString(v.node.Value) && text != v.node.Value {
		v.failf("is %s, whose value is not valid here; write the value in its place to see why", v.quoted())
	}
	v.failf("is wrong: %s", err)
}

func (r *sourceReader) readCondition(e entry) rules.Condition {
	source, ok := r.source(e.value, e.key)
	if ok && (source.Kind == rules.FromIP || source.Kind == rules.FromAll) {
		e.failf("cannot be compared here; addresses go under match.ip, and a rule with no match meets all requests")
	}
	condition := rules.Condition{Source: source}
	if e.usable() && e.node.Kind == yaml.MappingNode {
		s := e.section("present", "like")
		s.exactlyOne("present", "like")
		condition.Like = readGlobs(s.get("like").filledList())
		if present := s.get("present"); present.given() {
			condition.Presence = map[bool]rules.Presence{true: rules.Present, false: rules.Absent}[present.boolean(true)]
		}
		return condition
	}
	for _, item := range e.filledList() {
		condition.Values = append(condition.Values, item.text(""))
	}
	return condition
}

func readGlobs(items []*value) (globs rules.Globs) {
	for _, item := range items {
		globs = append(globs, rules.ParseGlob(item.text("")))
	}
	return globs
}

func (r *sourceReader) readKey(list *value) []rules.Source {
	if !list.given() {
		return []rules.Source{{Kind: rules.FromIP}}
	}
	var key []rules.Source
	items := list.filledList()
	for _, item := range items {
		if item.usable() && item.node.Kind == yaml.MappingNode {
			item.failf("has a space after its colon; write the source as one word, like header:X-Api-Key")
		}
		text, _ := item.scalar()
		source, ok := r.source(item, text)
		switch {
		case !ok:
			continue
		case slices.Contains(key, source):
			item.failf("repeats %s; keep one", source)
		case source.Kind == rules.FromAll && len(items) > 1:
			item.failf("is all, which adds nothing to other sources; remove it, or keep it alone")
		}
		key = append(key, source)
	}
	if len(key) > rules.MaxKeySources {
		list.failf("has more than %d sources; remove some", rules.MaxKeySources)
	}
	return key
}

func (r *sourceReader) source(v *value, text string) (rules.Source, bool) {
	source, err := rules.ParseSource(text)
	lacksName := func(path rules.Pattern) bool { return !path.Has(source.Name) }
	switch {
	case err != nil:
		v.wrong(text, err)
	case source.Kind == rules.FromBuyer && !r.hasBuyer:
		v.failf("uses buyer, but the file does not say how to tell buyers apart; add a buyer section")
	case source.Kind == rules.FromPath && !r.badPath && (len(r.paths) == 0 || slices.ContainsFunc(r.paths, lacksName)):
		v.failf("uses %s, which match.path does not capture; put {%s} in each path, like /products/{%[2]s}", source, source.Name)
	}
	return source, !v.failed
}
