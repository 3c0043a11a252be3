package line

import (
	"embed"
	"fmt"

	"github.com/redis/go-redis/v9"

	"flashgate/lua"
	"flashgate/room"
)

//go:embed lua/*.lua
var files embed.FS

// Source is the text of lua/NAME.lua, after the bounds and room.lua. Redis's errors count the lines of both files.
func Source(name string) string {
	text := fmt.Sprintf("local MAX_PASSES, MAX_PLACES, MAX_WANT_CHANGES = %d, %d, %d; ", room.MaxCapacity, room.MaxPlaces, room.MaxWantChanges)
	for _, part := range []string{"room", name} {
		file, err := files.ReadFile("lua/" + part + ".lua")
		if err != nil {
			panic(err)
		}
		text += string(file)
	}
	return lua.Complete(text)
}

// scripts has one script for each operation.
type scripts struct{ take, collect, change, leave, sync, steer *redis.Script }

func loadScripts(source func(name string) string) *scripts {
	load := func(name string) *redis.Script { return redis.NewScript(source(name)) }
	return &scripts{load("take"), load("collect"), load("change"), load("leave"), load("sync"), load("steer")}
}

var roomScripts = loadScripts(Source)
