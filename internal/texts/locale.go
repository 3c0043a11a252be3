package texts

import (
	"slices"
	"strings"

	"golang.org/x/text/language"
)

// windowsTags are the old names that Windows and .NET gave to the two scripts of Chinese.
var windowsTags = map[string]language.Tag{"zh-chs": language.SimplifiedChinese, "zh-cht": language.TraditionalChinese}

var rightToLeft = []string{"Adlm", "Arab", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa"}

// Locale is the standard tag that a catalogue's tag stands for. It has a language, a script and a region at most,
// so every browser takes it. asWritten is false if the tag had to be read as another.
func Locale(tag string) (locale language.Tag, asWritten bool) {
	if known, found := windowsTags[tag]; found {
		return known, false
	}
	parsed, err := language.Raw.Parse(tag)
	base, script, region := parsed.Raw()
	locale, _ = language.Raw.Compose(base, script, region)
	if locale.IsRoot() {
		return language.English, false
	}
	return locale, err == nil && strings.EqualFold(parsed.String(), tag)
}

// Direction is the way in which a language is written: "ltr" or "rtl".
func Direction(locale language.Tag) string {
	if script, _ := locale.Script(); slices.Contains(rightToLeft, script.String()) {
		return "rtl"
	}
	return "ltr"
}
