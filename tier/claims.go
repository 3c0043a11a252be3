package tier

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Claims are what the shop says about a buyer.
type Claims interface {
	// Claim returns the zero Result for a name that the shop does not give.
	Claim(name string) gjson.Result
}

// JSON is a JWT's payload, or the shop's answer to a lookup.
type JSON string

// Claim finds a claim by its whole name, which may be a URL with dots, or else as a path such as data.user.orders. A path
// through a list gives a list.
func (j JSON) Claim(name string) gjson.Result { return find(gjson.Parse(string(j)), name) }

func find(within gjson.Result, name string) (found gjson.Result) {
	if within.IsArray() {
		return findInEach(within, name)
	}
	if !within.IsObject() {
		return found
	}
	within.ForEach(func(key, value gjson.Result) bool {
		rest, begins := strings.CutPrefix(name, key.Str)
		if begins && rest == "" {
			found = value
			return false
		}
		if begins && rest[0] == '.' && !found.Exists() {
			found = find(value, rest[1:])
		}
		return true
	})
	return found
}

func findInEach(list gjson.Result, name string) gjson.Result {
	var found []string
	list.ForEach(func(_, item gjson.Result) bool {
		if value := find(item, name); value.Exists() {
			found = append(found, value.Raw)
		}
		return true
	})
	return gjson.Parse("[" + strings.Join(found, ",") + "]")
}
