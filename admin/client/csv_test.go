package client

import "testing"

func TestNoCellStartsAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+8613800000000": "'+8613800000000", "-2": "'-2", "@SUM(A1)": "'@SUM(A1)", "＝1": "'＝1",
		" \u200b=1": "' \u200b=1", "\t=1": "\t'=1", `"=1`: `'"=1`, "a;=1;=2": "a;'=1;'=2",
		"ann@shop.example": "ann@shop.example", "a-b, c=d": "a-b, c=d", "张三": "张三", "": "",
	} {
		if got := inertCell(text); got != want {
			t.Errorf("%q becomes %q; want %q", text, got, want)
		}
	}
}
