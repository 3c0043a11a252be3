// Package lua embeds the scripts of sales and limits that run inside Redis, one file for each operation.
package lua

import (
	"embed"
	"regexp"
	"strconv"
	"strings"
)

// MaxListedOrders is how many order ids a buyer's record lists. The oldest id is dropped to make room for a new one.
const MaxListedOrders = 100

// Features are the parts of a sale that a node must know in order to sell it rightly, each between spaces. A release
// that adds such a part adds its name here and in sale.Terms.Needs.
const Features = " room checkout_url prices erasure tiers per_household raffle "

// shared are the names that several scripts use.
var shared = []struct{ name, value string }{
	{"MAX_LISTED_ORDERS", strconv.Itoa(MaxListedOrders)},
	{"FEATURES", strconv.Quote(Features)},

	// A Redis that is out of memory judges a script by its first write, and lets one pass that cannot use more. After
	// this one, which deletes nothing from the given hash, the script runs whole. It is for scripts that free memory,
	// or that an operator needs at such a time.
	{"write_even_when_full", "function(key) redis.call('HDEL', key, '') end"},
}

//go:embed *.lua
var files embed.FS

// Source is the text of NAME.lua, with those libraries and shared names that it uses on its first line.
// A missing script is a programming error, so Source panics. Callers load their scripts when the program starts.
func Source(name string) string { return Complete(read(name)) }

// Complete is Source for a script that lies elsewhere.
func Complete(text string) string {
	for _, library := range libraries {
		if regexp.MustCompile(`\b` + library + `\.\w+\(`).MatchString(text) {
			text = strings.Join(strings.Fields(comment.ReplaceAllString(read(library), "")), " ") + " " + text
		}
	}
	return withShared(text)
}

var (
	// libraries are the files that define a table of functions under their own name.
	libraries = []string{"server", "erasure"}
	comment   = regexp.MustCompile(`(?m)^\s*--.*$`)
)

func read(name string) string {
	file, err := files.ReadFile(name + ".lua")
	if err != nil {
		panic(err)
	}
	return string(file)
}

func withShared(text string) string {
	for _, definition := range shared {
		if strings.Contains(text, definition.name) {
			// It shares the script's first line, so that the line numbers in Redis's errors match the file.
			text = "local " + definition.name + " = " + definition.value + "; " + text
		}
	}
	return text
}
