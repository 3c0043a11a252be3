// Package console serves the operator's console on the admin listener, and the counts that only it needs.
package console

import (
	"embed"
	"encoding/json"
	"io/fs"
	"maps"
	"net/http"
	"path"

	"flashgate/admin"
	"flashgate/admin/stats"
	"flashgate/internal/config"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/rules"
)

// CrowdRoute is where the demo takes the console's request for a crowd.
const CrowdRoute = "POST /api/crowd"

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

//go:embed assets
var assets embed.FS

type console struct {
	counts stats.Reader
	config func() *config.Config
}

// Routes adds the console to a copy of others, as admin.Options.Extra takes them. The files hold no data, so they
// are open; the page asks for the token.
func Routes(counts stats.Reader, config func() *config.Config, others map[string]http.Handler) map[string]http.Handler {
	c := console{counts, config}
	routes := map[string]http.Handler{
		"GET /{$}":                  file("index.html"),
		"GET /api/rules":            http.HandlerFunc(c.showRules),
		"GET /api/sales/{id}/tally": http.HandlerFunc(c.showSale),
		"GET /console/features": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			answer(w, map[string]bool{"crowd": others[CrowdRoute] != nil}, nil)
		}),
	}
	files, _ := fs.ReadDir(assets, "assets")
	for _, entry := range files {
		if entry.Name() != "index.html" {
			routes["GET /console/"+entry.Name()] = file(entry.Name())
		}
	}
	maps.Copy(routes, others)
	return routes
}

// mediaTypes does not ask the system, whose table on Windows can call a script plain text.
var mediaTypes = map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

func file(name string) http.Handler {
	content, _ := assets.ReadFile("assets/" + name)
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaTypes[path.Ext(name)]+"; charset=utf-8")
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cache-Control", "no-cache")
		_, _ = w.Write(content)
	})
}

func (c console) showSale(w http.ResponseWriter, r *http.Request) {
	id := r.PathValue("id")
	if !sale.ValidID(id) {
		admin.Refuse(w, sale.RefuseUnknownSale)
		return
	}
	counts, err := c.counts.Sale(r.Context(), id)
	answer(w, map[string]stats.Counts{"outcomes": counts}, err)
}

// rule is a rule of this process's file, with what all gateways have counted under its name.
type rule struct {
	Name        string       `json:"name"`
	Action      rules.Action `json:"action"`
	Limit       string       `json:"limit,omitempty"`
	Concurrency int          `json:"concurrency,omitempty"`
	Shadow      bool         `json:"shadow"`
	Passed      uint64       `json:"passed"`
	Refused     uint64       `json:"refused"`
	Shadowed    uint64       `json:"shadowed"`
}

func (c console) showRules(w http.ResponseWriter, r *http.Request) {
	counts, err := c.counts.Rules(r.Context())
	shown := []rule{}
	for _, given := range c.config().Rules {
		row := rule{Name: given.Name, Action: given.Action, Concurrency: given.Concurrency, Shadow: given.Shadow}
		if !given.Rate.Off() {
			row.Limit = given.Rate.String()
		}
		for outcome, count := range counts[given.Name] {
			switch outcome {
			case metrics.Passed.String():
				row.Passed = count
			case metrics.Shadowed.String():
				row.Shadowed = count
			default:
				row.Refused += count
			}
		}
		shown = append(shown, row)
	}
	answer(w, map[string][]rule{"rules": shown}, err)
}

func answer[T any](w http.ResponseWriter, document T, err error) {
	if err != nil {
		admin.Refuse(w, reply.Newf(reply.Unavailable, "The counts cannot be read from Redis: %v.", err))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(document)
}
