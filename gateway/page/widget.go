package page

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"
)

// WidgetName is the script's path under path_prefix.
const WidgetName = "widget.js"

// modules are the widget's files, each after those that it imports.
var modules = []string{
	"state.js", "line_screen.js", "screen.js", "replies.js", "gateway.js", "waiting.js", "kept.js", "purchase.js", "line.js",
	"sign_in_watch.js", "shopper.js", "wording.js", "dom.js", "line_view.js", "product.js", "product_view.js", "view.js",
	"challenge.js", "element.js",
}

var (
	moduleSyntax = regexp.MustCompile(`(?m)^(import .*;\n|export )`)
	docComment   = regexp.MustCompile(`(?ms)^ */\*\*.*?\*/\n`)
)

// widgetSource joins the modules in one block, where two declarations of a name are an error. The result runs as a
// classic script and as a module. The texts and the style sheet travel inside, so that a shop's content security
// policy has to allow only the script.
func widgetSource(editions []*edition) string {
	languages, _ := json.Marshal(editions)
	sheet, _ := json.Marshal(asset("widget.css"))
	parts := []string{`"use strict";`, "{", "const LANGUAGES = " + string(languages) + ";", "const STYLE = " + string(sheet) + ";", code()}
	return strings.Join(parts, "\n") + "}\n"
}

var code = sync.OnceValue(func() string {
	var joined strings.Builder
	for _, name := range modules {
		joined.WriteString(docComment.ReplaceAllString(moduleSyntax.ReplaceAllString(asset(name), ""), ""))
	}
	return joined.String()
})
