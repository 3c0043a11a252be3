// Package lua embeds the scripts that run inside Redis, one file for each operation.
package lua

import (
	"embed"
	"fmt"
	"strings"
)

// MaxListedOrders is how many order ids a buyer's record lists. The oldest id is dropped to make room for a new one.
// Scripts know the bound as MAX_LISTED_ORDERS.
const MaxListedOrders = 100

//go:embed *.lua
var files embed.FS

// Source is the text of NAME.lua, with MAX_LISTED_ORDERS defined if the script uses it.
// A missing script is a programming error, so Source panics. Callers load their scripts when the program starts.
func Source(name string) string {
	file, err := files.ReadFile(name + ".lua")
	if err != nil {
		panic(err)
	}
	text := string(file)
	if !strings.Contains(text, "MAX_LISTED_ORDERS") {
		return text
	}
	// The definition shares the script's first line, so that the line numbers in Redis's errors match the file.
	return fmt.Sprintf("local MAX_LISTED_ORDERS = %d; %s", MaxListedOrders, text)
}
