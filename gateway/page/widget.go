package page

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"flashgate/internal/texts"
)

// The scripts' paths under path_prefix. The widget fetches the second only for a sale with a raffle.
const (
	WidgetName = "widget.js"
	RaffleName = "raffle.js"
)

// entryTexts begins the keys of the texts that come with the raffle's script.
const entryTexts = "entry_"

// pageOnlyTexts are shown only by pages that the gateway renders. The widget carries every language, so it leaves them out.
var pageOnlyTexts = []string{
	"needs_script", "room_title", "room_ended", "room_stay", "room_no_cookie",
	"busy_title", "busy_text", "wait_text", "seconds", "minutes", "hours", "denied_title", "denied_text", "down_title", "down_text",
	"bad_request_title", "bad_request_text", "not_found_title", "not_found_text", "too_large_title", "too_large_text", "long_header_text",
	"sign_in_text", "sign_in_link", "in_line_text", "shared_network_text", "no_place_title", "no_place_text", "challenge_text", "request_id",
	"not_eligible_title", "logo_alt",
}

func widgetSource(editions []*edition) string {
	return withTexts("bundled/widget.js", carrying(editions, func(key string) bool {
		return !slices.Contains(pageOnlyTexts, key) && !strings.HasPrefix(key, entryTexts)
	}))
}

// raffleSource is a module, whose names are its own without a block.
func raffleSource(editions []*edition) string {
	languages, _ := json.Marshal(carrying(editions, func(key string) bool { return strings.HasPrefix(key, entryTexts) }))
	return "const LANGUAGES=" + string(languages) + ";\n" + asset("bundled/raffle.js") + "\n"
}

// carrying copies the editions with some of their texts.
func carrying(editions []*edition, isCarried func(key string) bool) []edition {
	carried := make([]edition, len(editions))
	for i, e := range editions {
		carried[i] = *e
		carried[i].Texts = maps.Clone(e.Texts)
		maps.DeleteFunc(carried[i].Texts, func(key, _ string) bool { return !isCarried(texts.KeyOf(key)) })
	}
	return carried
}

// withTexts puts the texts in front of a bundle, in a block that hides their name from the page's other scripts.
func withTexts(bundle string, editions []edition) string {
	languages, _ := json.Marshal(editions)
	return `"use strict";{const LANGUAGES=` + string(languages) + ";\n" + asset(bundle) + "}\n"
}
