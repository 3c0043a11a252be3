package page

import (
	"slices"
	"strings"
	"testing"

	"flashgate/internal/config"
	"flashgate/internal/texts"
)

func TestTheWidgetIsSmallAndLacksNoTextThatItUses(t *testing.T) {
	if size := len(New(&config.Config{}).widget.gzipped); size > 32<<10 {
		t.Errorf("the compressed widget has %d bytes", size)
	}
	if size := len(New(&config.Config{}).raffle.gzipped); size > 8<<10 {
		t.Errorf("the compressed part for raffles has %d bytes", size)
	}
	for _, key := range pageOnlyTexts {
		if !slices.Contains(texts.Keys(), key) || strings.Contains(asset("bundled/widget.js"), `"`+key+`"`) {
			t.Errorf("%s is no text, or the widget uses it", key)
		}
	}
}
