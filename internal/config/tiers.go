package config

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"flashgate/internal/sale"
	"flashgate/rules"
	"flashgate/tier"
)

var (
	testKeys     = []string{"present", "like", "at_least", "older_than", "newer_than", "after"}
	signedNumber = regexp.MustCompile(`^[+-]?\d{1,15}(\.\d{1,8})?$`)
	unixSeconds  = regexp.MustCompile(`^\d{9,10}$`)
)

// readTiers takes an empty list for none, which is how a caller of the admin API says so.
func readTiers(v *value, zone zoneSetting, buyer Buyer) (tiers tier.List) {
	items := v.list()
	for _, item := range items {
		s := item.section("name", "where", "chances", "message")
		read := tier.Tier{
			Name:    s.need("name", "members").label(),
			Where:   readTierWhere(s.get("where"), zone),
			Chances: s.get("chances").chances(),
			Message: s.get("message").label(),
		}
		if read.Name != "" && slices.ContainsFunc(tiers, func(earlier tier.Tier) bool { return earlier.Name == read.Name }) {
			s.get("name").failf("is %s, the name of an earlier tier; give each its own", s.get("name").quoted())
		}
		if read.Message != "" && read.Chances != tier.None && !s.get("chances").failed {
			s.get("message").failf("is shown only to a buyer who is refused; add `chances: none`, or remove it")
		}
		if why := buyer.WhyNoClaims(); why != "" && len(read.Where) > 0 {
			s.get("where").failf("reads claims, but %s", why)
		}
		if tiers = append(tiers, read); s.usable() && !s.get("where").given() && len(tiers) < len(items) {
			item.failf("has no where, so it fits every buyer and no later tier applies; move it to the end, or give it a where")
		}
	}
	if len(tiers) > tier.MaxTiers {
		v.failf("lists more than %d tiers; join some, since one test can list many values", tier.MaxTiers)
	}
	return tiers
}

// WhyNoClaims says why this way of identifying buyers supplies no claims, and what to do. It is empty if it may supply some.
func (b Buyer) WhyNoClaims() string {
	switch {
	case b.Guest:
		return "a guest has none; identify buyers by jwt or lookup"
	case b.Header != nil:
		return "buyer.header gives only an id; identify buyers by jwt or lookup"
	case b.Lookup != nil && b.Lookup.Header != "":
		return "buyer.lookup.header gives only an id; have the shop answer with JSON, and name the id in buyer.lookup.field"
	}
	return ""
}

func (v *value) chances() tier.Chances {
	chances, err := tier.ParseChances(v.text("1"))
	if err != nil {
		v.failf("is %s; %s", v.quoted(), err)
	}
	return chances
}

func readTierWhere(v *value, zone zoneSetting) map[string]tier.Test {
	if !v.usable() {
		return nil
	}
	where := map[string]tier.Test{}
	for _, e := range v.entries() {
		word, name, _ := strings.Cut(e.key, ":")
		name = strings.TrimSpace(name)
		_, repeated := where[tier.ClaimPrefix+name]
		switch {
		case !strings.EqualFold(strings.TrimSpace(word), "claim") || name == "":
			e.failf("is not a claim, and a tier goes only by what the shop says; write claim:NAME as one word, as in `claim:orders: {at_least: 2}`")
		case len(name) > sale.MaxTextLength:
			e.failf("has a name of more than %d bytes; shorten it", sale.MaxTextLength)
		case repeated:
			e.failf("names a claim twice; put its tests into one section")
		}
		where[tier.ClaimPrefix+name] = readTest(e.value, zone)
	}
	if len(where) == 0 {
		v.failf("is empty; add a claim and its test, as in `claim:orders: {at_least: 2}`, or remove it to fit every buyer")
	} else if len(where) > tier.MaxTests {
		v.failf("tests more than %d claims; remove some", tier.MaxTests)
	}
	return where
}

func readTest(v *value, zone zoneSetting) (test tier.Test) {
	if !v.usable() || v.node.Kind != yaml.MappingNode {
		return tier.Test{Values: readTestValues(v)}
	}
	s := v.section(testKeys...)
	if len(v.node.Content) == 0 {
		v.failf("is empty; give it a value, or one of %s", strings.Join(testKeys, ", "))
	}
	if present := s.get("present"); present.given() {
		s.useless("beside present, which goes alone", testKeys[1:]...)
		return tier.Test{Present: new(present.boolean(true))}
	}
	for _, pattern := range readTestValues(s.get("like")) {
		test.Like = append(test.Like, rules.ParseGlob(pattern))
	}
	if least := s.get("at_least"); least.given() {
		number, _ := strconv.ParseFloat(least.matching("0", signedNumber, "a number, such as 2 or 99.50"), 64)
		test.AtLeast = &number
	}
	test.OlderThan = s.get("older_than").period("0s", "1s", "36500d")
	test.NewerThan = s.get("newer_than").period("0s", "1s", "36500d")
	if test.NewerThan != 0 && test.NewerThan <= test.OlderThan {
		s.get("newer_than").failf("is not longer than older_than, so no buyer fits both; swap them")
	}
	if after := s.get("after"); unixSeconds.MatchString(after.text("")) {
		test.After = time.Unix(after.whole(0, 946_684_800, 7_258_118_400), 0).UTC() // the years that moment takes
	} else {
		test.After = after.moment(zone)
	}
	if test.AtLeast != nil && test.AsksForTime() {
		s.get("at_least").failf("asks for a number, and the test beside it for a time; keep one of them")
	}
	return test
}

func readTestValues(v *value) (values []string) {
	for _, item := range v.filledList() {
		values = append(values, item.label())
	}
	if len(values) > tier.MaxValues {
		v.failf("lists more than %d values; have the shop put these buyers into one group", tier.MaxValues)
	}
	return values
}

// tierWarnings names chances that have no draw or line to count in.
func (c *Config) tierWarnings() (warnings []string) {
	for _, terms := range slices.Concat(c.Sales, c.Series) {
		if terms.Room == nil && terms.Raffle == nil && terms.Tiers.Ranks() {
			warnings = append(warnings, fmt.Sprintf("sale %s has no room, so of its tiers' chances only none counts, and the fastest buyer wins; add `room: true`", terms.ID))
		}
	}
	return warnings
}
