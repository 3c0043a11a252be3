package config

import (
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"flashgate/internal/texts"
)

func readTexts(v *value) texts.Catalogue {
	if !v.given() {
		return nil
	}
	own := texts.Catalogue{}
	for _, written := range v.entries() {
		language, valid := texts.Language(written.key)
		if !valid {
			written.failf("is not a language tag; put the texts under one such as en, zh or pt-BR")
		} else if own[language] != nil {
			written.failf("is the language %s again; keep its texts in one section", language)
		}
		own[language] = map[string]string{}
		for key, text := range written.section(texts.Keys()...).values {
			own[language][key] = readText(text, key)
		}
	}
	if len(own) > texts.MaxLanguages {
		v.failf("has %d languages; keep at most %d", len(own), texts.MaxLanguages)
	}
	return own
}

func readText(v *value, key string) string {
	text := v.text("")
	if utf8.RuneCountInString(text) > texts.MaxLength {
		v.failf("is too long; keep it to %d characters", texts.MaxLength)
	}
	for _, name := range texts.Placeholders(text) {
		if !slices.Contains(texts.Placeholders(texts.Default(key)), name) {
			v.failf("has %s, which is not filled in here; the built-in text is %q", name, texts.Default(key))
		}
	}
	return text
}

// textWarnings names the mistakes that earlier releases let through, and that therefore cannot be errors.
func textWarnings(own texts.Catalogue) (warnings []string) {
	for _, tag := range slices.Sorted(maps.Keys(own)) {
		if locale, asWritten := texts.Locale(tag); !asWritten {
			warnings = append(warnings, fmt.Sprintf("texts.%s is not a standard language tag, and is read as %s; write a standard one", tag, locale))
		}
		for _, key := range slices.Sorted(maps.Keys(own[tag])) {
			for _, written := range texts.Mistyped(own[tag][key]) {
				warnings = append(warnings, fmt.Sprintf("texts.%s.%s has %s, which is not spelt as a placeholder; the built-in text is %q",
					tag, key, written, texts.Default(key)))
			}
		}
	}
	return warnings
}
