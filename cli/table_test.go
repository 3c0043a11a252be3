package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
)

func TestTablesStayInLineWhateverTheText(t *testing.T) {
	var rows table
	rows.add("BUYER", "STATE")
	rows.add("张三", "paid")
	rows.add("e\u0301", "paid")
	rows.add("a\tb\n", "paid")
	rows.add("\x1b[2J\u202e", "paid")
	var out strings.Builder
	rows.write(&out)
	want := "BUYER            STATE\n张三             paid\ne\u0301                paid\n" +
		`a\u0009b\u000a   paid` + "\n" + `\u001b[2J\u202e  paid` + "\n"
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestJSONIsSafeToShowAndMeansTheSame(t *testing.T) {
	const text = "张 <a&b> \\\u009b\x1b\n\u202e\U000e0041👩\u200d💻"
	var out strings.Builder
	if err := writeJSON(&out, []string{text}, "  "); err != nil {
		t.Fatal(err)
	}
	var back []string
	if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back[0] != text {
		t.Errorf("%s reads back as %q, %v", &out, back, err)
	}
	if strings.ContainsFunc(out.String(), func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
		t.Errorf("%q has a character that a terminal acts on", &out)
	}
}
