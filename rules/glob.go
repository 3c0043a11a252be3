package rules

import "strings"

// Glob is a text in which * stands for any run of characters. It has no case.
type Glob struct {
	parts []string // between the stars, in lower case
}

// ParseGlob takes any text.
func ParseGlob(text string) Glob {
	return Glob{strings.Split(string(appendLower(nil, []byte(text))), "*")}
}

func (g Glob) String() string { return strings.Join(g.parts, "*") }

// Matches reports whether all of text fits.
func (g Glob) Matches(text []byte) bool {
	var space [128]byte
	return g.matchesLower(view(appendLower(space[:0], text)))
}

// matchesLower takes each part at its first place, which leaves the most room for the others. So it never goes back.
func (g Glob) matchesLower(text string) bool {
	text, found := strings.CutPrefix(text, g.parts[0])
	if !found || len(g.parts) == 1 {
		return found && text == ""
	}
	for _, part := range g.parts[1 : len(g.parts)-1] {
		if _, text, found = strings.Cut(text, part); !found {
			return false
		}
	}
	return strings.HasSuffix(text, g.parts[len(g.parts)-1])
}

// Globs match what one of them matches.
type Globs []Glob

// Matches reports whether text fits one of the globs.
func (list Globs) Matches(text []byte) bool {
	if len(list) == 0 {
		return false
	}
	var space [128]byte
	lower := view(appendLower(space[:0], text))
	for _, glob := range list {
		if glob.matchesLower(lower) {
			return true
		}
	}
	return false
}
