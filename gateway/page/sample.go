package page

import (
	"flashgate/internal/config"
	"flashgate/internal/texts"
)

// SampleScript defines the element with which the console shows a card before its sale exists. It is in the console's language.
func SampleScript(cfg *config.Config) string {
	english := edition{Tag: texts.Fallback, Locale: texts.Fallback, Direction: "ltr", Texts: texts.With(cfg.Texts)[texts.Fallback]}
	return withTexts("bundled/sample.js", []edition{english})
}
