// Package draft holds a sale's terms as text by key, which is how flags and a spreadsheet's cells give them.
package draft

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"flashgate/admin/client"
)

// Fields are texts by the names of Keys or VariantKeys. An empty text takes a key away.
type Fields map[string]string

// Draft is all or some of a sale's terms, not yet checked.
type Draft struct {
	Fields Fields
	// Variants is nil if the draft says nothing of them, and empty if it says that there are none.
	Variants []Fields
}

// Of spells terms as a draft.
func Of(terms client.Terms) Draft {
	if terms.Room != nil && !terms.Room.Challenge.HasOwnURLs() {
		// They follow the provider, also when a draft changes it.
		terms.Room = new(*terms.Room)
		terms.Room.Challenge.VerifyURL, terms.Room.Challenge.ScriptURL = "", ""
	}
	text, _ := json.Marshal(terms)
	document := gjson.ParseBytes(text)
	whole := Draft{Fields: fieldsOf(document, Keys)}
	for _, variant := range document.Get("variants").Array() {
		whole.Variants = append(whole.Variants, fieldsOf(variant, VariantKeys))
	}
	return whole
}

func fieldsOf(document gjson.Result, keys []Key) Fields {
	fields := Fields{}
	for _, key := range keys {
		switch value := document.Get(key.Name); {
		case key.Kind == Document && value.Exists():
			fields[key.Name] = value.Raw
		case value.IsObject():
			fields[key.Name] = "true"
		case value.IsArray():
			var items []string
			for _, item := range value.Array() {
				items = append(items, item.String())
			}
			fields[key.Name] = strings.Join(items, ", ")
		case value.String() != "":
			fields[key.Name] = value.String()
		}
	}
	return fields
}

// Over lays the draft over a whole one, which keeps every key that the draft does not mention.
func (d Draft) Over(base Draft) Draft {
	kept := Fields{}
	maps.Copy(kept, base.Fields)
	for _, section := range switched {
		if text, mentioned := d.Fields[section]; text == "false" || mentioned && text == "" && !d.Fields.fills(section) {
			kept.drop(section)
		}
	}
	if d.Fields.fills("repeat") {
		kept.drop("starts_at", "ends_at")
	} else if d.Fields.fills("starts_at") || d.Fields.fills("ends_at") {
		kept.drop("repeat")
	}
	if len(d.Variants) > 0 {
		kept.drop("stock")
	}
	merged := Draft{Fields: d.Fields.over(kept), Variants: base.Variants}
	if d.Variants != nil {
		known := byID(base.Variants)
		merged.Variants = make([]Fields, len(d.Variants))
		for i, variant := range d.Variants {
			merged.Variants[i] = variant.over(known[variant["id"]])
		}
	}
	return merged
}

func (f Fields) over(base Fields) Fields {
	merged := Fields{}
	maps.Copy(merged, base)
	maps.Copy(merged, f)
	maps.DeleteFunc(merged, func(_, text string) bool { return text == "" })
	return merged
}

// Contradicted finds a key that is filled in although its section is false. Both are "" if there is none.
func (f Fields) Contradicted() (name, section string) {
	for _, key := range Keys {
		if section, _, isInside := strings.Cut(key.Name, "."); isInside && f[section] == "false" && f[key.Name] != "" {
			return key.Name, section
		}
	}
	return "", ""
}

// within reports whether a key is the section itself, or one inside it.
func within(key, section string) bool {
	rest, found := strings.CutPrefix(key, section)
	return found && (rest == "" || rest[0] == '.')
}

func (f Fields) fills(section string) bool {
	for key, text := range f {
		if text != "" && within(key, section) {
			return true
		}
	}
	return false
}

func (f Fields) drop(sections ...string) {
	maps.DeleteFunc(f, func(key, _ string) bool {
		return slices.ContainsFunc(sections, func(section string) bool { return within(key, section) })
	})
}

func byID(variants []Fields) map[string]Fields {
	found := make(map[string]Fields, len(variants))
	for _, variant := range variants {
		found[variant["id"]] = variant
	}
	return found
}

// JSON is the body that declares the sale. Every value but a Document is text, which the API reads as it reads the file's.
func (d Draft) JSON() []byte {
	root := &node{}
	for _, key := range Keys {
		text := d.Fields[key.Name]
		switch {
		case text == "", key.Name == perHousehold && text == "0", key.Name == raffle && text == "false":
		case key.Name == raffle:
			root.at(raffle) // an empty section, so that the check asks for its keys
		case key.Kind == Document && json.Valid([]byte(text)):
			root.at(key.Name).value = json.RawMessage(text)
		case key.Kind == List:
			root.at(key.Name).value, _ = json.Marshal(splitList(text))
		default:
			root.at(key.Name).value, _ = json.Marshal(text)
		}
	}
	// A value that is neither true nor false stands, so that the check sees it.
	if text := d.Fields[room]; text != "" && text != "true" {
		root.at(room).inside = nil
	}
	if len(d.Variants) > 0 {
		root.at("variants").value, _ = json.Marshal(d.Variants)
	}
	body, _ := root.MarshalJSON()
	return body
}

// node is a JSON value, unless it has keys inside it.
type node struct {
	value  json.RawMessage
	inside map[string]*node
}

func (n *node) at(key string) *node {
	for name := range strings.SplitSeq(key, ".") {
		if n.inside == nil {
			n.inside = map[string]*node{}
		}
		if n.inside[name] == nil {
			n.inside[name] = &node{}
		}
		n = n.inside[name]
	}
	return n
}

func (n *node) MarshalJSON() ([]byte, error) {
	switch {
	case n.inside != nil:
		return json.Marshal(n.inside)
	case n.value == nil:
		return []byte("{}"), nil
	default:
		return n.value, nil
	}
}

// listItem is a word, with the AM or PM that may follow a time of day.
var listItem = regexp.MustCompile(`(?i)[^\s\p{Z},;|/、，"\[\]]+(?:[\s\p{Z}]+[AP]\.?M\b\.?)?`)

func splitList(text string) []string { return append([]string{}, listItem.FindAllString(text, -1)...) }
