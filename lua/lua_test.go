package lua_test

import (
	"os"
	"strings"
	"testing"

	"flashgate/lua"
)

func TestSourceDefinesTheBoundOnlyWhereItIsUsedAndAddsNoLine(t *testing.T) {
	// The number is spelled out because the API promises a buyer's newest 100 orders.
	const definition = "local MAX_LISTED_ORDERS = 100; "
	for name, used := range map[string]bool{"purchase": true, "restore": true, "find": false} {
		file, err := os.ReadFile(name + ".lua")
		if err != nil {
			t.Fatal(err)
		}
		added, found := strings.CutSuffix(lua.Source(name), string(file))
		if !found || strings.Contains(added, "\n") || strings.Contains(added, definition) != used {
			t.Errorf("the source of %s starts with %.200q", name, added)
		}
	}
}
