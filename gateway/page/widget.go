package page

import (
	"encoding/json"
	"maps"
	"slices"

	"flashgate/internal/texts"
)

// WidgetName is the script's path under path_prefix.
const WidgetName = "widget.js"

// pageOnlyTexts are shown only by pages that the gateway renders. The widget carries every language, so it leaves them out.
var pageOnlyTexts = []string{
	"needs_script", "room_title", "room_ended", "room_stay", "room_no_cookie",
	"busy_title", "busy_text", "wait_text", "seconds", "minutes", "hours", "denied_title", "denied_text", "down_title", "down_text",
	"bad_request_title", "bad_request_text", "not_found_title", "not_found_text", "too_large_title", "too_large_text", "long_header_text",
	"sign_in_text", "sign_in_link", "in_line_text", "shared_network_text", "no_place_title", "no_place_text", "challenge_text", "request_id",
	"logo_alt",
}

func widgetSource(editions []*edition) string {
	carried := make([]edition, len(editions))
	for i, e := range editions {
		carried[i] = *e
		carried[i].Texts = maps.Clone(e.Texts)
		maps.DeleteFunc(carried[i].Texts, func(key, _ string) bool { return slices.Contains(pageOnlyTexts, texts.KeyOf(key)) })
	}
	return withTexts("bundled/widget.js", carried)
}

// withTexts puts the texts in front of a bundle, in a block that hides their name from the page's other scripts.
func withTexts(bundle string, editions []edition) string {
	languages, _ := json.Marshal(editions)
	return `"use strict";{const LANGUAGES=` + string(languages) + ";\n" + asset(bundle) + "}\n"
}
