package config

import (
	"fmt"
	"slices"
	"strings"

	"flashgate/rules"
)

// ruleWarnings names what a rule may do, and probably was not meant to.
func ruleWarnings(rule *rules.Rule) (warnings []string) {
	warn := func(format string, args ...any) {
		warnings = append(warnings, "rule "+rule.Name+" "+fmt.Sprintf(format, args...))
	}
	readsBody := slices.ContainsFunc(rule.Key, inBody)
	for i, match := range append([]rules.Match{rule.Match}, rule.Unless...) {
		for _, condition := range match.Where {
			// An unless reads the body only on its own paths.
			readsBody = readsBody || inBody(condition.Source) && (i == 0 || onEveryPath(match))
			if slices.ContainsFunc(condition.Values, func(value string) bool { return strings.Contains(value, "*") }) {
				warn("compares %s with a value that has a *, which matches only itself; for a pattern, write {like: \"…\"}", condition.Source)
			}
		}
	}
	if readsBody && onEveryPath(rule.Match) && !slices.ContainsFunc(rule.Match.Where, choosesBodies) {
		warn("reads the body on every path, so any upload above max_inspect gets 413; give it a match.path")
	}
	if target, _, _ := strings.Cut(rule.Refusal.Redirect, "?"); strings.HasPrefix(target, "/") && meetsByPath(rule, target) {
		warn("redirects to %s, which it may refuse in turn, without end; add `unless: {path: %[1]s}`", target)
	}
	return warnings
}

func inBody(source rules.Source) bool {
	return source.Kind == rules.FromForm || source.Kind == rules.FromJSON
}

// choosesBodies reports whether a condition keeps the rule to bodies of one type. It is tested before any body is read.
func choosesBodies(condition rules.Condition) bool {
	return condition.Source.Kind == rules.FromHeader && strings.EqualFold(condition.Source.Name, "Content-Type")
}

func onEveryPath(match rules.Match) bool {
	return len(match.Paths) == 0 || slices.ContainsFunc(match.Paths, func(path rules.Pattern) bool { return path.Matches("/") && path.Matches("/a/b/c") })
}

// meetsByPath reports whether a GET of the path could meet the rule. A redirect has a query and a body of its own.
func meetsByPath(rule *rules.Rule, path string) bool {
	fits := func(pattern rules.Pattern) bool { return pattern.Matches(path) }
	inRequest := func(c rules.Condition) bool { return inBody(c.Source) || c.Source.Kind == rules.FromQuery }
	match := rule.Match
	return (len(match.Paths) == 0 || slices.ContainsFunc(match.Paths, fits)) &&
		(len(match.Methods) == 0 || slices.Contains(match.Methods, "GET")) && !slices.ContainsFunc(match.Where, inRequest) &&
		!slices.ContainsFunc(rule.Unless, func(unless rules.Match) bool { return slices.ContainsFunc(unless.Paths, fits) })
}
