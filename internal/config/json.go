package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"gopkg.in/yaml.v3"

	"flashgate/internal/sale"
)

// ParseSale reads a sale that a shop sent as JSON, with the fields and checks of a sale in the file, and
// `rehearsal`. It never reads the environment. Times with no offset are in zone, which may be nil. The defaults
// of its room and the tiers that it may have depend on how buyers are identified.
func ParseSale(id string, body []byte, zone *time.Location, buyer Buyer) (sale.Terms, error) {
	if len(body) > maxFileSize || !utf8.Valid(body) {
		return sale.Terms{}, fmt.Errorf("the body must be UTF-8 text of at most %d MiB", maxFileSize>>20)
	}
	if err := json.Unmarshal(body, new(json.RawMessage)); err != nil {
		return sale.Terms{}, fmt.Errorf("the body is not JSON: %w", err)
	}
	document := gjson.ParseBytes(body)
	if !document.IsObject() {
		return sale.Terms{}, errors.New("the body must be a JSON object with the sale's fields")
	}
	r := &reader{}
	if !sale.ValidID(id) {
		r.addAt("id", 0, fmt.Sprintf("id is %s; it must be %s", quote(id), idRule))
	}
	s := r.value(nodeFromJSON(document, 0), "", 0).section(append(slices.Clone(saleKeys), "rehearsal")...)
	if given := s.get("id"); given.text(id) != id {
		given.failf("is %s, but the path says %q; make them equal, or leave id out", given.quoted(), id)
	}
	terms, checkoutURL := readTerms(s, id, zoneSetting{location: zone}, buyer)
	if checkoutURL != nil && buyer.Guest {
		checkoutURL.failf("%s", guestCheckout)
	}
	terms.Rehearsal = s.get("rehearsal").boolean(false)
	if terms.Rehearsal && terms.Repeat != nil {
		s.get("rehearsal").failf("cannot go together with repeat; rehearse a single sale")
	}
	if err := r.result(""); err != nil {
		return sale.Terms{}, err
	}
	return terms, nil
}

// ParseTime reads a time as the file's are read. Its error begins with the name.
func ParseTime(name, text string, zone *time.Location) (time.Time, error) {
	r := &reader{}
	at := r.value(&yaml.Node{Kind: yaml.ScalarNode, Value: text}, name, 0).moment(zoneSetting{location: zone})
	return at, r.result("")
}

// nodeFromJSON exists because yaml.v3 does not read all JSON: it refuses an escaped emoji, for one. Numbers keep
// their digits, and a null field counts as left out.
func nodeFromJSON(item gjson.Result, depth int) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	switch {
	case item.IsObject():
		node.Kind = yaml.MappingNode
	case item.Type == gjson.String:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: item.Str}
	case !item.IsArray():
		return &yaml.Node{Kind: yaml.ScalarNode, Value: item.Raw}
	}
	if depth > maxDepth {
		return node
	}
	item.ForEach(func(key, child gjson.Result) bool {
		if node.Kind == yaml.SequenceNode {
			node.Content = append(node.Content, nodeFromJSON(child, depth+1))
		} else if child.Type != gjson.Null {
			node.Content = append(node.Content, nodeFromJSON(key, depth+1), nodeFromJSON(child, depth+1))
		}
		return true
	})
	return node
}
