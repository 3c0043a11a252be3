package config

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"gopkg.in/yaml.v3"
)

const maxLookupBody = 16 << 10

var formBody = regexp.MustCompile(`^[\w.%\[\]-]+=[!-~]*$`)

// LookupBody is what a lookup posts to the shop. It is the same for every visitor.
type LookupBody struct {
	Text        string
	ContentType string
	GraphQL     bool // so the shop answers 200 also when it fails
}

func readLookupMethod(method, body *value) string {
	if !method.given() && body.given() {
		return http.MethodPost
	}
	name := strings.ToUpper(method.choice("get", "post"))
	if name == http.MethodGet && method.usable() && body.given() {
		method.failf("is GET, which takes no body; write POST, or remove body")
	}
	return name
}

// readLookupBody takes JSON or a form as text, or a section, which it sends as JSON.
func readLookupBody(v *value) LookupBody {
	if !v.usable() {
		return LookupBody{}
	}
	var text string
	if v.node.Kind == yaml.ScalarNode {
		text = v.text("")
	} else if encoded, err := json.Marshal(v.jsonValue()); err == nil {
		text = string(encoded)
	}
	switch {
	case len(text) > maxLookupBody:
		v.failf("is longer than %d KiB; ask only for the buyer's id", maxLookupBody>>10)
	case json.Valid([]byte(text)) && strings.ContainsAny(text[:1], "{["):
		isGraphQL := gjson.Get(text, "query").Exists() || gjson.Get(text, "extensions.persistedQuery").Exists()
		return LookupBody{Text: text, ContentType: "application/json", GraphQL: isGraphQL}
	case formBody.MatchString(text):
		return LookupBody{Text: text, ContentType: "application/x-www-form-urlencoded"}
	}
	v.failf(`is neither JSON nor a form such as action=me; write a GraphQL query as body: {query: "{ me { id } }"}`)
	return LookupBody{}
}

// jsonValue keeps a bare number, true or false as that, and makes text of all else.
func (v *value) jsonValue() any {
	switch {
	case v.node.Kind == yaml.MappingNode:
		object := map[string]any{}
		for _, entry := range v.entries() {
			object[entry.key] = entry.jsonValue()
		}
		return object
	case v.node.Kind == yaml.SequenceNode:
		array := []any{}
		for _, item := range v.list() {
			array = append(array, item.jsonValue())
		}
		return array
	case v.node.Style == 0 && json.Valid([]byte(v.node.Value)):
		return json.RawMessage(v.node.Value)
	}
	text, _ := v.exact()
	return text
}
