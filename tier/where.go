package tier

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"flashgate/rules"
)

// Test is what a tier asks of one claim: one of some values, its presence, or all of the other fields that are set.
type Test struct {
	Values  []string
	Present *bool

	Like                 rules.Globs
	AtLeast              *float64
	OlderThan, NewerThan time.Duration
	After                time.Time
}

func (t *Test) fits(claim gjson.Result, now time.Time) bool {
	if t.Present != nil {
		return *t.Present == someValue(claim, func(value gjson.Result) bool { return value.Type != gjson.Null && value.Raw != `""` })
	}
	return someValue(claim, func(value gjson.Result) bool { return t.fitsValue(value, now) })
}

// someValue looks into lists, where one value that fits is enough.
func someValue(claim gjson.Result, fits func(gjson.Result) bool) (found bool) {
	if !claim.IsArray() {
		return fits(claim)
	}
	claim.ForEach(func(_, item gjson.Result) bool {
		found = someValue(item, fits)
		return !found
	})
	return found
}

func (t *Test) fitsValue(value gjson.Result, now time.Time) bool {
	text := value.Raw
	switch value.Type {
	case gjson.Null, gjson.JSON:
		return false
	case gjson.String:
		text = value.Str
	}
	switch {
	case t.Values != nil:
		return slices.Contains(t.Values, text)
	case t.Like != nil && !t.Like.Matches([]byte(text)):
		return false
	case t.AtLeast != nil && (value.Type != gjson.Number || value.Num < *t.AtLeast):
		return false
	case !t.AsksForTime():
		return true
	}
	at, isTime := secondsOf(value)
	return isTime && (t.OlderThan == 0 || at < seconds(now.Add(-t.OlderThan))) &&
		(t.NewerThan == 0 || at >= seconds(now.Add(-t.NewerThan))) && (t.After.IsZero() || at > seconds(t.After))
}

// AsksForTime reports whether the claim must be a time.
func (t *Test) AsksForTime() bool { return t.OlderThan != 0 || t.NewerThan != 0 || !t.After.IsZero() }

func secondsOf(value gjson.Result) (_ float64, isTime bool) {
	if value.Type == gjson.Number {
		return value.Num, true
	}
	at, err := time.Parse(time.RFC3339, value.Str)
	return seconds(at), err == nil
}

func seconds(at time.Time) float64 { return float64(at.UnixMilli()) / 1000 }

// spelledTest is a Test without Values, as the file writes it.
type spelledTest struct {
	Present   *bool     `json:"present,omitempty"`
	Like      []string  `json:"like,omitempty"`
	AtLeast   *float64  `json:"at_least,omitempty"`
	OlderThan period    `json:"older_than,omitempty"`
	NewerThan period    `json:"newer_than,omitempty"`
	After     time.Time `json:"after,omitzero"`
}

// MarshalJSON writes what the file's reader takes.
func (t Test) MarshalJSON() ([]byte, error) {
	if t.Values != nil {
		return json.Marshal(t.Values)
	}
	spelled := spelledTest{Present: t.Present, AtLeast: t.AtLeast, OlderThan: period(t.OlderThan), NewerThan: period(t.NewerThan), After: t.After}
	for _, glob := range t.Like {
		spelled.Like = append(spelled.Like, glob.String())
	}
	return json.Marshal(spelled)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (t *Test) UnmarshalJSON(text []byte) error {
	if *t = (Test{}); text[0] == '[' {
		return json.Unmarshal(text, &t.Values)
	}
	var spelled spelledTest
	err := json.Unmarshal(text, &spelled)
	*t = Test{
		Present: spelled.Present, AtLeast: spelled.AtLeast, After: spelled.After,
		OlderThan: time.Duration(spelled.OlderThan), NewerThan: time.Duration(spelled.NewerThan),
	}
	for _, pattern := range spelled.Like {
		t.Like = append(t.Like, rules.ParseGlob(pattern))
	}
	return err
}

// period is written in days where it can be, as the age of an account is.
type period time.Duration

func (p period) MarshalText() ([]byte, error) {
	const day = period(24 * time.Hour)
	if p%day == 0 {
		return append(strconv.AppendInt(nil, int64(p/day), 10), 'd'), nil
	}
	return []byte(rules.FormatPeriod(time.Duration(p))), nil
}

func (p *period) UnmarshalText(text []byte) error {
	length, err := rules.ParsePeriod(string(text))
	*p = period(length)
	return err
}
