package draft

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"flashgate/admin/client"
	"flashgate/internal/sale"
)

// Kind says what a key's text stands for, which decides how a spreadsheet may have spelt it.
type Kind int

// The kinds of keys.
const (
	Text Kind = iota
	Code      // an id or an SKU, which must not be taken for a number
	Money
	Whole
	Time
	List
	Switch
	Document // JSON
)

// Key is one of a sale's keys, with dots between the names of nested ones.
type Key struct {
	Name string
	Kind Kind
}

// Keys come from the API's own types, so a new key of a sale is a column and a flag with no change here.
var (
	Keys        = keysOf(reflect.TypeFor[client.Terms](), "")
	VariantKeys = keysOf(reflect.TypeFor[sale.Variant](), "")
)

// Keys that need care of their own.
const (
	RaffleOpensAt = "raffle.opens_at"
	raffle        = "raffle"
	tiers         = "tiers"
	perHousehold  = "per_household"
	room          = "room"
	secret        = "room.challenge.secret"
)

// switched are the sections that are also true or false.
var switched = []string{room, raffle}

// IsGuard reports whether the key holds scalpers back. Such a key must not go by a slip, as with a cell that was left empty.
// It takes a word of its own: [] for the tiers, 0 for per_household, and false for the raffle.
func (k Key) IsGuard() bool {
	return slices.Contains([]string{tiers, perHousehold, raffle, RaffleOpensAt}, k.Name)
}

// Check refuses a text for which the file's own checks would ask for YAML. The error goes on from the text: "which …".
func (k Key) Check(text string) error {
	switch {
	case text == "":
	case k.Kind == Document && (!json.Valid([]byte(text)) || !gjson.Parse(text).IsArray()):
		return errors.New(`which is not a JSON list; write it with straight quotes, as in [{"name": "all", "chances": 2}], or [] for none`)
	case k.Name == raffle && text != "true" && text != "false":
		return errors.New("which is neither true nor false; write one of them, and the time of the opening under " + RaffleOpensAt)
	}
	return nil
}

// kindsByName are those that a field's type does not show.
var kindsByName = map[string]Kind{"id": Code, "sku": Code, "price": Money, "repeat.until": Time, "room.draw_per_ip": Whole}

func keysOf(fields reflect.Type, prefix string) (keys []Key) {
	for field := range fields.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		name = prefix + name
		content := field.Type
		if content.Kind() == reflect.Pointer {
			content = content.Elem()
		}
		switch {
		case name == "variants", name == "rehearsal":
		case slices.Contains(switched, name):
			keys = append(append(keys, Key{name, Switch}), keysOf(content, name+".")...)
		case name == tiers:
			keys = append(keys, Key{name, Document})
		case content == reflect.TypeFor[time.Time]():
			keys = append(keys, Key{name, Time})
		case content.Kind() == reflect.Struct:
			keys = append(keys, keysOf(content, name+".")...)
		case content.Kind() == reflect.Slice:
			keys = append(keys, Key{name, List})
		case content.Kind() == reflect.Bool:
			keys = append(keys, Key{name, Switch})
		case content.Kind() == reflect.Int64:
			keys = append(keys, Key{name, Whole})
		default:
			keys = append(keys, Key{name, kindsByName[name]})
		}
	}
	return keys
}
