package tier

import (
	"encoding/json"
	"testing"
	"time"
)

var now = time.Date(2030, 1, 8, 0, 0, 0, 0, time.UTC) // 1894060800

func parse(t *testing.T, text string) (tiers List) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &tiers); err != nil {
		t.Fatal(err)
	}
	return tiers
}

func TestWhichClaimsFitATest(t *testing.T) {
	const missing = ""
	for test, claims := range map[string]struct{ fit, misfit []string }{
		`["gold","2","true"]`:          {[]string{`"gold"`, `2`, `"2"`, `true`, `["a","gold"]`, `"g\u006fld"`}, []string{missing, `"Gold"`, `null`, `[]`, `{"gold":1}`, `20`}},
		`{"like":["*@staff.example"]}`: {[]string{`"Ann@STAFF.example"`, `[1,"a@staff.example"]`}, []string{missing, `"a@staff.example.org"`, `{"a":"a@staff.example"}`}},
		`{"present":true}`:             {[]string{`0`, `false`, `"a"`, `{}`, `[0]`}, []string{missing, `null`, `""`, `[]`, `[""]`}},
		`{"present":false}`:            {[]string{missing, `null`, `""`, `[]`}, []string{`0`, `"a"`}},
		`{"at_least":2}`:               {[]string{`2`, `2.5`, `1e3`, `[1,2]`}, []string{missing, `1.99`, `-3`, `"3"`, `true`, `null`}},
		`{"at_least":0}`:               {[]string{`0`}, []string{missing, `null`, `"a"`, `false`}},
		`{"older_than":"7d"}`: {
			[]string{`1893455999`, `0`, `"2029-12-31T23:59:59Z"`, `"2030-01-01T07:59:59.5+08:00"`},
			[]string{missing, `1893456000`, `"1000"`, `"2020-01-01"`, `""`, `null`, `false`, `1500000000000`},
		},
		`{"newer_than":"7d"}`:                   {[]string{`1893456000`, `1994060800`, `"2030-01-07T00:00:00Z"`}, []string{missing, `1893455999`, `"yesterday"`, `true`}},
		`{"older_than":"1h","newer_than":"1d"}`: {[]string{`1894050000`}, []string{`1894060000`, `1893456000`, `[1894060000,1893456000]`}},
		`{"after":"2030-01-01T00:00:00Z"}`:      {[]string{`1893456001`, `"2030-01-01T00:00:00.001Z"`}, []string{missing, `1893456000`, `"1893456001"`}},
	} {
		stored := `[{"name":"a","where":{"claim:c":` + test + `},"chances":"last"}]`
		tiers := parse(t, stored)
		if again, _ := json.Marshal(tiers); string(again) != stored {
			t.Errorf("%s is stored as %s", stored, again)
		}
		for want, values := range map[int][]string{0: claims.fit, -1: claims.misfit} {
			for _, value := range values {
				document := JSON(`{"c":` + value + `}`)
				if value == missing {
					document = `{"other":{"c":5}}`
				}
				if got := tiers.Index(document, now); got != want {
					t.Errorf("%s gives %s the tier %d", test, document, got)
				}
			}
		}
	}
}

func TestTheFirstTierOfWhichAllTestsFitApplies(t *testing.T) {
	tiers := parse(t, `[{"name": "both", "where": {"claim:a": ["1"], "claim:b": ["1"]}, "chances": "first"},
		{"name": "one", "where": {"claim:a": ["1"]}, "chances": 3}, {"name": "rest", "chances": "none"}]`)
	for claims, want := range map[JSON]int{`{"a":1,"b":1}`: 0, `{"a":1,"b":2}`: 1, `{"b":1}`: 2, ``: 2, `[1`: 2} {
		if got := tiers.Index(claims, now); got != want {
			t.Errorf("%s is in tier %d, want %d", claims, got, want)
		}
	}
}

func TestAClaimIsFoundByItsWholeNameOrAsAPath(t *testing.T) {
	const claims = JSON(`{"a": {"b": 1, "c": 2}, "a.b": 3, "https://shop.example/user": {"level": 4}, "groups": [{"name": "x"}, {}, {"name": "y"}], "s": "{\"t\": 5}"}`)
	for name, want := range map[string]string{
		"a.b": "3", "a.c": "2", "https://shop.example/user.level": "4", "groups.name": `["x","y"]`, "s.t": "", "a.*": "", "groups.#": "[]", "@this": "",
	} {
		if got := claims.Claim(name).Raw; got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
