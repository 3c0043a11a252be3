package config

import (
	"fmt"
	"slices"
	"time"

	"flashgate/internal/sale"
)

// Warnings lists what is allowed but probably unwanted in production.
func (c *Config) Warnings(now time.Time) []string {
	warnings := slices.Concat(c.besideWarnings(), c.shopWarnings(), c.strayRuleWarnings(), c.certificateWarnings(), c.tierWarnings())
	if c.Selling() && c.Redis == nil {
		warnings = append(warnings, "sales use the embedded store, which is for trials: it is slow, and serves only this one process; add a redis section")
	}
	if c.Redis != nil {
		warnings = append(warnings, c.Redis.warnings()...)
	}
	if c.Buyer.Guest {
		warnings = append(warnings, "a guest who clears a cookie is a new buyer, so per_buyer does not stop a script; identify buyers by jwt, header or lookup")
	}
	for _, terms := range c.Sales {
		if !terms.EndsAt.After(now) {
			warnings = append(warnings, fmt.Sprintf("sale %s has already ended; check its ends_at, or remove it", terms.ID))
		}
	}
	for _, series := range c.Series {
		if dates, _ := series.Dates(now, now.Add(2*sale.LongestDate)); len(dates) == 0 {
			warnings = append(warnings, fmt.Sprintf("sale %s has no dates left; check its repeat.until, or remove it", series.ID))
		}
	}
	for _, terms := range slices.Concat(c.Sales, c.Series) {
		if terms.PerHousehold > 0 && terms.PerHousehold < terms.PerBuyer {
			warnings = append(warnings, fmt.Sprintf("sale %s lets a buyer reserve more than a household may claim; lower its per_buyer to %d", terms.ID, terms.PerHousehold))
		}
	}
	warnings = append(warnings, c.roomWarnings(now)...)
	for i := range c.Rules {
		warnings = append(warnings, ruleWarnings(&c.Rules[i])...)
	}
	return warnings
}
