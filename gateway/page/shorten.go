package page

import (
	"regexp"
	"slices"
	"strings"
)

var (
	scriptToken = regexp.MustCompile(quoted + `|[\w$]+|\.\.\.|.`)
	scriptWord  = regexp.MustCompile(`[\w$]+`)
	// declaration finds variables, functions, and the plain parameters of functions.
	declaration = regexp.MustCompile(`\b(?:const|let) ([\w$]+)|\bfunction ([\w$]+\([\w$,]*)|\(([\w$,]+)(?:=\w+)?\)=>`)
)

const shortNames = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

// shorten gives one letter to each name that a compact script declares, so that the waiting page stays small and its
// source readable. A name changes everywhere or nowhere, so scopes play no part. The script must not declare the name of a
// global that it uses. It also spells const, false and true shorter, and drops a block's last semicolon.
func shorten(script string) string {
	tokens := scriptToken.FindAllString(script, -1)
	pinned := pinnedNames(tokens)
	free := slices.DeleteFunc(strings.Split(shortNames, ""), func(letter string) bool { return pinned[letter] || slices.Contains(tokens, letter) })
	short := map[string]string{"const": "let", "false": "!1", "true": "!0"}
	for _, found := range declaration.FindAllStringSubmatch(script, -1) {
		for _, name := range scriptWord.FindAllString(strings.Join(found[1:], " "), -1) {
			if short[name] == "" && !pinned[name] && len(free) > 0 {
				short[name], free = free[0], free[1:]
			}
		}
	}
	for i, token := range tokens {
		if letter := short[token]; letter != "" && (i == 0 || tokens[i-1] != ".") {
			tokens[i] = letter
		} else if token == "}" && tokens[i-1] == ";" {
			tokens[i-1] = ""
		}
	}
	return strings.Join(tokens, "")
}

// pinnedNames are the words of template literals, and those that stand where an object's key can.
func pinnedNames(tokens []string) map[string]bool {
	pinned := map[string]bool{}
	var open []string
	for i, token := range tokens {
		switch {
		case token == "(" || token == "[" || token == "{":
			open = append(open, token)
		case token == ")" || token == "]" || token == "}":
			open = open[:len(open)-1]
		case token[0] == '`':
			for _, word := range scriptWord.FindAllString(token, -1) {
				pinned[word] = true
			}
		case len(open) > 0 && open[len(open)-1] == "{" && slices.Contains([]string{"{", ",", "async"}, tokenBefore(tokens, i)):
			pinned[token] = true
		}
	}
	return pinned
}

func tokenBefore(tokens []string, i int) string {
	if tokens[i-1] == " " {
		return tokens[i-2]
	}
	return tokens[i-1]
}
