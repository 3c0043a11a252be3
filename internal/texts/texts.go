// Package texts holds every word that the gateway shows a visitor, in each language.
package texts

import (
	_ "embed"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Fallback is the language of a visitor who asks for none that is known.
const Fallback = "en"

// Bounds of the texts in a config file. Every visitor of a sale downloads them all.
const (
	MaxLanguages = 32
	MaxLength    = 500 // characters
)

// Catalogue has the texts by language, then by key.
type Catalogue = map[string]map[string]string

var (
	//go:embed en.json
	english []byte
	//go:embed zh.json
	chinese []byte

	builtIn = Catalogue{Fallback: parse(english), "zh": parse(chinese)}

	languageTag = regexp.MustCompile(`^[a-z]{2,3}(-[a-z0-9]{2,8}){0,2}$`)
	placeholder = regexp.MustCompile(`\{\s*\w+\s*\}`)
)

func parse(document []byte) (texts map[string]string) {
	if err := json.Unmarshal(document, &texts); err != nil {
		panic(err)
	}
	return texts
}

// Keys lists the keys in order.
func Keys() []string { return slices.Sorted(maps.Keys(builtIn[Fallback])) }

// Default is a key's built-in English text.
func Default(key string) string { return builtIn[Fallback][key] }

// Placeholders lists the words in braces that a text has, such as {count}, however they are spelt.
func Placeholders(text string) []string { return placeholder.FindAllString(text, -1) }

// Fill puts a value in for a placeholder.
func Fill(text, name, value string) string { return strings.ReplaceAll(text, "{"+name+"}", value) }

// Language gives a language tag the spelling that a Catalogue uses, and reports whether it is a tag at all.
func Language(tag string) (string, bool) {
	tag = strings.ReplaceAll(strings.ToLower(tag), "_", "-")
	if tag == "zh-cn" || tag == "zh-hans" || tag == "zh-hans-cn" {
		tag = "zh" // the built-in Chinese is this one
	}
	return tag, languageTag.MatchString(tag)
}

// With lays a shop's own texts over the built-in ones. Each language comes out complete: what zh-tw lacks is
// taken from zh-hant, then from zh, then from English.
func With(own Catalogue) Catalogue {
	all := Catalogue{}
	for _, tag := range slices.Concat(slices.Collect(maps.Keys(builtIn)), slices.Collect(maps.Keys(own))) {
		base, _, _ := strings.Cut(tag, "-")
		script, _ := Locale(tag).Script()
		all[tag] = map[string]string{}
		for _, layer := range []string{Fallback, base, base + "-" + strings.ToLower(script.String()), tag} {
			maps.Copy(all[tag], builtIn[layer])
			maps.Copy(all[tag], own[layer])
		}
	}
	return all
}
