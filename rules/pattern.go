package rules

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const maxPatternSegments = 32

// Pattern is a parsed match.path.
type Pattern struct {
	text  string
	steps []step
	rest  bool // it ends in **
}

// step is one segment of a pattern. With no literal and no glob it matches any segment.
type step struct {
	literal, name string
	glob          Glob
	deep          bool // it is a ** with further steps after it
}

func (s *step) fits(segment []byte) bool {
	if s.glob.parts != nil {
		return s.glob.matchesLower(view(segment))
	}
	return s.literal == "" || s.literal == string(segment)
}

var placeholder = regexp.MustCompile(`^\{[A-Za-z0-9_-]+\}$`)

// ParsePattern reads a path in which {name} and * stand for one segment, ** for any number of them, and a * inside a
// segment for any text in it.
func ParsePattern(text string) (Pattern, error) {
	switch {
	case !strings.HasPrefix(text, "/"):
		return Pattern{}, fmt.Errorf("the path %q must start with /, like /products/*; a host belongs under match.host", text)
	case strings.ContainsAny(text, "?#"):
		return Pattern{}, fmt.Errorf("the path %q holds a query or a fragment; match a query with where: {query:NAME: VALUE}", text)
	}
	pattern := Pattern{text: text}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' }) {
		if err := pattern.add(part); err != nil {
			return Pattern{}, fmt.Errorf("in the path %q, %w", text, err)
		}
	}
	return pattern, nil
}

func (p *Pattern) add(part string) error {
	if p.rest && part != "**" {
		p.steps, p.rest = append(p.steps, step{deep: true}), false
	}
	switch {
	case len(p.steps) >= maxPatternSegments:
		return fmt.Errorf("there are over %d segments; end it earlier with **", maxPatternSegments)
	case part == "**":
		p.rest = true
	case part == "*":
		p.steps = append(p.steps, step{})
	case placeholder.MatchString(part):
		name := part[1 : len(part)-1]
		if p.Has(name) {
			return fmt.Errorf("%s appears twice; give each its own name", part)
		}
		p.steps = append(p.steps, step{name: name})
	case strings.ContainsAny(part, "{}"):
		return fmt.Errorf("%q is partly a name; {name} stands for a whole segment, so write it alone, or use * for part of one", part)
	case strings.Contains(part, "**"):
		return fmt.Errorf("%q has ** inside a segment; write * for part of one, or /**/ for any number of them", part)
	case part[0] == ':':
		return fmt.Errorf("%q would match only itself; write {%s} for any segment, or %%3A for a colon", part, part[1:])
	default:
		decoded := appendDecoded(nil, []byte(part), '+')
		if bytes.ContainsAny(decoded, `/\;`) || string(decoded) == "." || string(decoded) == ".." {
			return fmt.Errorf("%q can never match, since paths are compared without dot segments, ;parameters "+
				"and encoded slashes; write the plain path", part)
		}
		p.steps = append(p.steps, textStep(part))
	}
	return nil
}

// textStep splits before it decodes, so that %2A is a star like any other character.
func textStep(part string) step {
	pieces := strings.Split(part, "*")
	for i, piece := range pieces {
		pieces[i] = string(appendLower(nil, appendDecoded(nil, []byte(piece), '+')))
	}
	if len(pieces) == 1 {
		return step{literal: pieces[0]}
	}
	return step{glob: Glob{pieces}}
}

func (p Pattern) String() string { return p.text }

// Has reports whether the pattern holds {name}.
func (p Pattern) Has(name string) bool { return p.place(name) >= 0 }

func (p Pattern) place(name string) int {
	return slices.IndexFunc(p.steps, func(s step) bool { return s.name == name })
}

// Matches reports whether a path, as it was sent, fits the pattern.
func (p Pattern) Matches(rawPath string) bool {
	var path segments
	path.read([]byte(rawPath))
	_, fits := p.locate(0, &path)
	return fits
}

// locate gives the segment at which the step at place stands. Each ** takes as few segments as it can.
func (p Pattern) locate(place int, path *segments) (segment int, fits bool) {
	at := 0
	for first := 0; first < len(p.steps); {
		floats := p.steps[first].deep
		if floats {
			first++
		}
		run := p.steps[first:]
		if end := slices.IndexFunc(run, func(s step) bool { return s.deep }); end >= 0 {
			run = run[:end]
		} else if floats && !p.rest {
			at = max(at, path.count()-len(run)) // the last run ends with the path
		}
		for ; !runFits(run, path, at); at++ {
			if !floats || at >= path.count() {
				return 0, false
			}
		}
		if place >= first && place < first+len(run) {
			segment = at + place - first
		}
		first, at = first+len(run), at+len(run)
	}
	return segment, p.rest || at == path.count()
}

func runFits(run []step, path *segments, at int) bool {
	for i := range run {
		if at+i >= path.count() || !run[i].fits(path.at(at+i)) {
			return false
		}
	}
	return true
}
