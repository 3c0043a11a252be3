package line

import (
	"embed"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"flashgate/lua"
	"flashgate/room"
	"flashgate/tier"
)

//go:embed lua/*.lua
var files embed.FS

// preludes are the files that a script needs besides room.lua and passes.lua.
var preludes = map[string][]string{"take": {"offers", "addresses"}, "change": {"offers"}, "sync": {"offers"}, "hand_back": {"addresses"}}

// Source is the text of lua/NAME.lua, after the bounds and its preludes. Redis's errors count the lines of all those files.
func Source(name string) string {
	text := fmt.Sprintf("local MAX_PASSES, MAX_PLACES, MAX_WANT_CHANGES = %d, %d, %d; ", room.MaxCapacity, room.MaxPlaces, room.MaxWantChanges) +
		fmt.Sprintf("local FIRST, LAST, BAND_SPAN, CHANCES_PAGE = %d, %d, %d, %d; ", tier.First, tier.Last, bandSpan, chancesPage)
	for _, part := range slices.Concat([]string{"room", "passes"}, preludes[name], []string{name}) {
		file, err := files.ReadFile("lua/" + part + ".lua")
		if err != nil {
			panic(err)
		}
		text += string(file)
	}
	return lua.Complete(text)
}

// scripts has one script for each operation.
type scripts struct{ take, collect, change, leave, sync, steer, recall, refill, handBack *redis.Script }

func loadScripts(source func(name string) string) *scripts {
	load := func(name string) *redis.Script { return redis.NewScript(source(name)) }
	return &scripts{
		load("take"), load("collect"), load("change"), load("leave"), load("sync"), load("steer"),
		load("recall"), load("refill"), load("hand_back"),
	}
}

var roomScripts = loadScripts(Source)
