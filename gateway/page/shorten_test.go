package page

import "testing"

func TestOnlyAScriptsOwnNamesAreShortened(t *testing.T) {
	for script, want := range map[string]string{
		`let text="text";node.text=text;use(...text)`:         `let A="text";node.text=A;use(...A)`,
		`function run(first,second){return first+second;}`:    `function A(B,C){return B+C}`,
		`const show=(id,value=false)=>id+value+A`:             `let B=(C,D=!1)=>C+D+A`,
		`let token,other;send({token})`:                       `let token,other;send({token})`,
		`let key=1;send({first:1,key:key})`:                   `let key=1;send({first:1,key:key})`,
		`let judged=1;send({async judged(){}})`:               `let judged=1;send({async judged(){}})`,
		"let count=1;let rest=2;say(`${count}`,rest)":         "let count=1;let A=2;say(`${count}`,A)",
		`let state=1;const{state:own,code}=answer;use(state)`: `let state=1;let{state:own,code}=answer;use(state)`,
	} {
		if got := shorten(script); got != want {
			t.Errorf("%s gives %s, want %s", script, got, want)
		}
	}
}
