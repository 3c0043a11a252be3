package lua_test

import (
	"os"
	"testing"

	"flashgate/lua"
)

func TestSourceDefinesTheBoundOnlyWhereItIsUsedAndAddsNoLine(t *testing.T) {
	// The number is spelled out because the API promises a buyer's newest 100 orders.
	const definition = "local MAX_LISTED_ORDERS = 100; "
	for name, prefix := range map[string]string{"purchase": definition, "restore": definition, "find": ""} {
		file, err := os.ReadFile(name + ".lua")
		if err != nil {
			t.Fatal(err)
		}
		if source := lua.Source(name); source != prefix+string(file) {
			t.Errorf("the source of %s is not %q and then the file; it starts with %.60q", name, prefix, source)
		}
	}
}
