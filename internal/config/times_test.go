package config

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestTimesAsPeopleTypeThem(t *testing.T) {
	shanghai := must(time.LoadLocation("Asia/Shanghai"))
	read := func(text string) string {
		terms, err := ParseSale("s", fmt.Appendf(nil,
			`{"title": "t", "price": "1", "currency": "EUR", "stock": 1, "starts_at": %q, "ends_at": "2100-01-01 00:00"}`, text), shanghai, Buyer{})
		if err != nil {
			return err.Error()
		}
		return terms.StartsAt.In(shanghai).Format(time.DateTime)
	}
	for want, texts := range map[string][]string{
		"2026-11-11 10:00:00": {
			"11 Nov 2026 10:00", "Nov 11, 2026 10:00 AM", "2026年11月11日 10:00", "11/11/2026 10:00", "11.11.2026, 10:00", "2026/11/11 10am",
			"Wednesday, 11th November 2026 at 10:00", "November 11, 2026 at 10:00\u202fa.m.", "２０２６年１１月１１日上午１０：００", "2026年11月11日10点",
			"11-Nov-2026 02:00 GMT", "Wed, 11 Nov 2026 02:00:00 +0000", "Nov 11 2026 3 AM UTC+1", "2026-11-10T20:30-05:30", "2026-11-11T02:00:00.0004Z",
		},
		"2026-11-25 22:05:00":                           {"25/11/2026 22:05", "11/25/2026 10:05 PM", "2026年11月25日 下午10点5分", "25-11-2026 22:05"},
		"2026-09-01 00:30:00":                           {"Sept. 1, 2026 12:30 AM"},
		"2026-09-01 12:30:00":                           {"1 Sep 2026 12:30 pm"},
		"could be 3 April 2026 or 4 March 2026":         {"03/04/2026 10:00", "3.4.2026 10:00", "03/04/2026"},
		"no calendar or clock shows":                    {"31 Nov 2026 10:00", "13/13/2026 10:00", "11 Nox 2026 10:00", "Nov 11, 2026 13:00 AM", "2026-11-11 24:00"},
		"a date with no time of day":                    {"11 Nov 2026", "2026年11月11日", "2026-11-11"},
		"that date is a Wednesday":                      {"Tue 11 Nov 2026 10:00"},
		"noon or midnight":                              {"2026年11月11日 上午12:00"},
		"which is not a time; write it like 2026-11-11": {"11/11/26 10:00", "11 Nov 2026 10", "Nov 11, 2026 10:00 CST", "tomorrow"},
	} {
		for _, text := range texts {
			if got := read(text); !strings.Contains(got, want) {
				t.Errorf("%q gives %q, want %q", text, got, want)
			}
		}
	}
}

func TestRulesThatProbablyMeanSomethingElseAreWarnedOf(t *testing.T) {
	for rule, want := range map[string]string{
		`match: {where: {header:User-Agent: "*bot*"}}`:               "for a pattern, write {like",
		`match: {where: {form:id: 7}}`:                               "reads the body on every path",
		`match: {path: /**, where: {json:id: 7}}`:                    "reads the body on every path",
		`match: {where: {form:id: 7, header:content-type: a/b}}`:     "",
		`unless: {where: {form:id: 7}}`:                              "reads the body on every path",
		`unless: {path: /pay, where: {form:id: 7}}`:                  "",
		`match: {path: /cart, where: {form:id: 7}}`:                  "",
		`match: {path: /d*}, refusal: {redirect: "/drop?from=shop"}`: "add `unless: {path: /drop}`",
		`unless: {path: /drop}, refusal: {redirect: /drop}`:          "",
	} {
		got := strings.Join(parsed(t, gatewayOnly+"rules: [{name: r, action: deny, "+rule+"}]").Warnings(time.Now()), "\n")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s is warned of with %q, want %q", rule, got, want)
		}
	}
}
