// Package rules holds compiled, immutable traffic rules and matches requests against them.
package rules

import (
	"fmt"
	"hash/crc32"
	"net/netip"
	"slices"
	"time"
)

// Bounds of a rule.
const (
	MaxRules       = 10_000
	MaxUnless      = 100
	MaxKeySources  = 8
	MaxKeys        = 64 // under which one rule counts one request
	MaxConcurrency = 1_000_000
	MaxWait        = time.Minute
	MaxRefill      = 366 * 24 * time.Hour // for an empty token bucket to fill
	MaxRefusalBody = 64 << 10
)

// Rule is one entry of the file's rules list, with every default filled in.
type Rule struct {
	Name   string
	Line   int // in the file
	Match  Match
	Unless []Match // a request that meets one is exempt from this rule
	Action Action
	Shadow bool

	// The fields from here to Headers belong to the action Limit.
	Key         []Source
	Rate        Rate // off when the rule only caps concurrency
	Burst       int64
	Algorithm   Algorithm
	Scope       Scope
	OnOutage    Outage
	MaxWait     time.Duration
	Concurrency int
	Headers     bool

	Refusal Refusal
	Cache   *Caching // nil unless the rule caches, which one that limits may also do
	Room    string   // the id of the room in which a request that meets the rule needs a pass, if any
}

// ReadsPass reports whether the rule has the source pass anywhere.
func (r *Rule) ReadsPass() bool {
	compares := func(match Match) bool {
		return slices.ContainsFunc(match.Where, func(c Condition) bool { return c.Source.Kind == FromPass })
	}
	return slices.Contains(r.Key, Source{Kind: FromPass}) || compares(r.Match) || slices.ContainsFunc(r.Unless, compares)
}

// Caching says how the pages of a rule are cached.
type Caching struct {
	For, Stale  time.Duration
	SkipCookies Globs // a visitor with one of these goes to the shop
	DropCookies Globs // the shop may set these, and they are removed
	IgnoreQuery Globs // dropped from the key and from the fetch
	KeyQuery    Globs // part of the key

	KeyHeaders    []string // part of the key and of the fetch; in their canonical spelling, sorted
	IgnoreHeaders Globs    // a script may send these, and they do not change the page
	DropHeaders   Globs    // removed from a stored page
}

// Revision names what the rule does with a request that meets it. Counts made under two revisions do not add up.
func (r *Rule) Revision() string {
	settings := fmt.Sprint(r.Action, r.Shadow, r.Key, r.Rate, r.Burst, r.Algorithm, r.Scope, r.MaxWait, r.Concurrency)
	if r.Cache != nil {
		settings += fmt.Sprint(*r.Cache)
	}
	settings += r.Room
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(settings)))
}

// Match says which requests meet a rule. Every part that is given must hold; within a part, any entry may.
type Match struct {
	Methods []string // in upper case
	Hosts   []Host
	Paths   []Pattern
	IPs     []netip.Prefix
	Where   []Condition
}

// Condition holds when a source has one of the values, or one like a glob, or is present or absent.
type Condition struct {
	Source   Source
	Values   []string
	Like     Globs
	Presence Presence
}

// Presence is what a condition asks of a source, whatever its value.
type Presence uint8

// The presences.
const (
	AnyPresence Presence = iota // the condition is about the value
	Present
	Absent
)

// Refusal replaces parts of a rule's standard refusal. Zero fields keep the standard.
type Refusal struct {
	Status   int
	Type     string
	Body     string
	HasBody  bool   // tells an empty body from none
	Redirect string // if set, the reply is a 303 to this address
}

// Action is what a rule does with a request that meets it.
type Action string

// The actions.
const (
	Limit Action = "limit"
	Allow Action = "allow"
	Deny  Action = "deny"
	Cache Action = "cache" // it caches, and limits nothing
	Room  Action = "room"  // it names a room, and limits nothing
	Leave Action = "leave" // no rule of the file: it stands for the leave of the room that it names
)

// Algorithm is how a limit counts.
type Algorithm string

// The algorithms. Each names its Lua script.
const (
	TokenBucket   Algorithm = "token_bucket"
	FixedWindow   Algorithm = "fixed_window"
	SlidingWindow Algorithm = "sliding_window"
)

// Scope is where a limit counts.
type Scope string

// The scopes.
const (
	Shared Scope = "shared"
	Local  Scope = "local"
)

// Outage is what a shared limit does while Redis fails.
type Outage string

// The choices for an outage.
const (
	OutageLocal Outage = "local"
	OutageAllow Outage = "allow"
	OutageDeny  Outage = "deny"
)
