// Package urloption lists the options of a store's URL, so that a message can name one and give no password away.
package urloption

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// Option is one NAME=VALUE of a query.
type Option struct {
	Name, Value string // decoded
	Raw         string // as written
	// Malformed is true without an =, or with a % that encodes nothing.
	Malformed bool
	// Label names an option that is not known. It is a position where the name could be a piece of a password.
	Label string
}

var plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]{0,62}$`)

// List splits a query, and keeps its order.
func List(query string) (options []Option) {
	// A bare ? or & in a password makes an option of its rest. An @ is then left over, or a password= comes before.
	mayBeSecret := strings.Contains(query, "@")
	for raw := range strings.SplitSeq(query, "&") {
		if raw == "" {
			continue
		}
		rawName, rawValue, paired := strings.Cut(raw, "=")
		name, nameErr := url.QueryUnescape(rawName)
		value, valueErr := url.QueryUnescape(rawValue)
		option := Option{Name: name, Value: value, Raw: raw, Malformed: !paired || nameErr != nil || valueErr != nil, Label: name}
		if mayBeSecret || !paired || !plainName.MatchString(name) {
			option.Label = fmt.Sprint("number ", len(options)+1)
		}
		mayBeSecret = mayBeSecret || strings.HasSuffix(strings.ToLower(name), "password")
		options = append(options, option)
	}
	return options
}
