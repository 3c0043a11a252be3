package page

import (
	"cmp"
	"html/template"
	"slices"
	"strings"

	"flashgate/internal/brand"
	"flashgate/internal/config"
	"flashgate/internal/texts"
	"flashgate/room"
)

var (
	waitingLayout = template.Must(template.New("").Parse(strings.ReplaceAll(asset("assets/room.html"), "\n", "")))
	waitingStyle  = asset("bundled/room.css")

	plainScript     = asset("bundled/room.js")
	challengeScript = asset("bundled/room_challenge.js")

	placedNeeds = needs{style: waitingStyle, script: brand.HashSource(plainScript)}
)

func placelessNeeds(challenge room.Challenge) needs {
	if !challenge.Given() {
		return placedNeeds
	}
	return needs{style: waitingStyle, script: brand.HashSource(challengeScript), challenge: challenge}
}

// waitingContent fills the waiting page's layout.
type waitingContent struct {
	*edition
	Title, PlaceURL string
	Script          template.JS
	HasChallenge    bool
	InDraw          string // the key of the text for a place before the draw
}

// newWaitingPages renders each room in one language.
func newWaitingPages(e *edition, cfg *config.Config) map[string]*waitingPages {
	rooms := map[string]*waitingPages{}
	for i := range cfg.Rooms {
		settings := &cfg.Rooms[i]
		c := waitingContent{
			edition: e, Title: cmp.Or(settings.Title, e.Texts["room_title"]), PlaceURL: cfg.PathPrefix + "/rooms/" + settings.ID + "/place",
		}
		if c.InDraw = "room_before_draw"; settings.Tiers.Ranks() {
			c.InDraw = "room_before_tiered_draw"
		}
		pages := &waitingPages{placed: c.render(plainScript, false)}
		pages.placeless = pages.placed
		if settings.Challenge.Given() {
			pages.placeless = c.render(challengeScript, true)
		}
		rooms[settings.ID] = pages
	}
	return rooms
}

func (c waitingContent) render(script string, hasChallenge bool) *waitingPage {
	c.Script, c.HasChallenge = template.JS(script), hasChallenge
	page := &waitingPage{title: c.Title, refreshes: !hasChallenge}
	cut := strings.Split(render(waitingLayout, c), markEdge)
	for ; len(cut) > 1; cut = cut[2:] {
		name, key, isValue := strings.Cut(cut[1], valueSuffix)
		next := piece{text: cut[0], fact: fact(slices.Index(factNames[:], name)), isValue: isValue}
		if key != "" {
			next.words = c.counted(key)
		}
		page.pieces = append(page.pieces, next)
	}
	page.end = cut[0]
	return page
}

// A fact has two marks: its name for whether it is shown, and its name with valueSuffix for its value.
// If the words depend on the value, the key of their text follows.
const valueSuffix = "="

// Fact is a paragraph that is hidden unless the fact holds. It has the fact's text, or for "" only its value.
func (c waitingContent) Fact(name, key string) template.HTML {
	value := "<b>" + mark(name+valueSuffix) + "</b>"
	words := value
	if text := c.counted(key); text.varies() {
		words = "<span" + text.attributes() + ">" + mark(name+valueSuffix+key) + "</span>"
	} else if key != "" {
		words = texts.Fill(texts.Fill(template.HTMLEscapeString(c.Texts[key]), "count", value), "time", value)
	}
	return template.HTML("<p id=" + name + mark(name) + ">" + words + "</p>")
}

// FormPage is the attribute that tells the script where to go after the wait. It is empty unless a form was sent.
func (waitingContent) FormPage() template.HTMLAttr {
	return template.HTMLAttr(`data-form="` + mark(factNames[fromForm]+valueSuffix) + `"`)
}
