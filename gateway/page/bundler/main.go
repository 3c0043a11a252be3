// Bundler makes gateway/page/bundled from the scripts and style sheets in gateway/page/assets. `go generate ./gateway/page`
// runs it. Its output is committed, so building flashgate needs neither this program nor esbuild.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

const (
	sourceFolder = "assets"
	outputFolder = "bundled"
	// raffleModule is the one bundle that the widget imports, and so stays a module.
	raffleModule = "raffle.js"
)

// scripts are the bundles by their file names, each with the code from which it starts.
var scripts = map[string]string{
	"widget.js":         `import "./element.js"; import "./overview_element.js";`,
	raffleModule:        `export * from "./raffle.js";`,
	"sample.js":         `import "./sample.js";`,
	"room.js":           `import {waitInLine} from "./room.js"; waitInLine();`,
	"room_challenge.js": `import {waitInLine} from "./room.js"; import {roomChallenge} from "./room_challenge.js"; waitInLine(roomChallenge);`,
}

// sheets are the pages' style sheets.
var sheets = []string{"page.css", "room.css", "refusal.css", "frame.css", "template.css", "guard.css", "logo.css", "accent.css"}

func main() {
	log.SetFlags(0)
	bundles, err := bundleAll(sourceFolder)
	if err != nil {
		log.Fatal(err)
	}
	for name, code := range bundles {
		if err := os.WriteFile(filepath.Join(outputFolder, name), []byte(code), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func bundleAll(sources string) (map[string]string, error) {
	// The card's style sheet travels inside its script, so that a shop's content security policy has to allow only that.
	cardStyle, err := bundleSheet(sources, "widget.css")
	if err != nil {
		return nil, err
	}
	bundles := map[string]string{}
	for _, name := range sheets {
		if bundles[name], err = bundleSheet(sources, name); err != nil {
			return nil, err
		}
	}
	for name, entry := range scripts {
		if bundles[name], err = bundle(sources, name, entry, map[string]string{"STYLE": strconv.Quote(cardStyle)}); err != nil {
			return nil, err
		}
	}
	return bundles, nil
}

func bundleSheet(sources, name string) (string, error) {
	return bundle(sources, name, `@import "./`+name+`";`, nil)
}

// bundle wraps a script in a function. So it runs as a classic script and as a module, and shares no name with the shop's scripts.
func bundle(sources, name, entry string, constants map[string]string) (string, error) {
	loader := api.LoaderJS
	if filepath.Ext(name) == ".css" {
		loader = api.LoaderCSS
	}
	format := api.FormatIIFE
	if name == raffleModule {
		format = api.FormatESModule
	}
	result := api.Build(api.BuildOptions{
		Stdin:  &api.StdinOptions{Contents: entry, ResolveDir: sources, Loader: loader},
		Define: constants, TsconfigRaw: "{}", Bundle: true, Format: format, Target: api.ES2022,
		MinifyWhitespace: true, MinifyIdentifiers: true, MinifySyntax: true,
	})
	if problems := slices.Concat(result.Errors, result.Warnings); len(problems) > 0 {
		return "", errors.New(strings.Join(api.FormatMessages(problems, api.FormatMessagesOptions{}), ""))
	}
	return strings.TrimSpace(string(result.OutputFiles[0].Contents)), nil
}
