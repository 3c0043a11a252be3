// Package page serves what a visitor's browser shows: the shopper's page, the widget and the refusal page.
// Everything is rendered when the config is read.
package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"strings"

	"flashgate/gateway/request"
	"flashgate/internal/config"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/texts"
)

//go:embed assets
var assets embed.FS

// WidgetName is the script's path under path_prefix.
const WidgetName = "widget.js"

// saleMark stands for the sale's id in the rendered page.
const saleMark = "SALE-ID"

var (
	layout = template.Must(template.ParseFS(assets, "assets/layout.html"))
	style  = asset("page.css")

	stylePolicy   = "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src 'sha256-" + digest(style) + "'"
	refusalPolicy = []byte(stylePolicy)
	salePolicy    = []byte(stylePolicy + "; script-src 'self'; connect-src 'self'; frame-ancestors 'self'; require-trusted-types-for 'script'")

	htmlType       = []byte("text/html; charset=utf-8")
	policyName     = []byte("Content-Security-Policy")
	acceptLanguage = []byte("Accept-Language")
)

// Pages are the pages of one config. They are never changed.
type Pages struct {
	languages []*language
	fallback  *language
	widget    *script
}

// language has the pages in one language.
type language struct {
	tag                   string
	beforeSale, afterSale []byte
	saleETag              []byte
	refusals              [reply.CodeCount][]byte
}

// content fills the layout.
type content struct {
	Language, Title, Text string
	Style                 template.CSS
	Widget, Sale          string // on the shopper's page
	Code                  string // on a refusal
}

// New renders the pages.
func New(cfg *config.Config) *Pages {
	catalogue := texts.With(cfg.Texts)
	p := &Pages{widget: newScript(widgetSource(catalogue))}
	for tag, words := range catalogue {
		l := &language{tag: tag}
		page := render(content{Language: tag, Title: words["page_title"], Text: words["needs_script"], Widget: cfg.PathPrefix + "/" + WidgetName, Sale: saleMark})
		l.beforeSale, l.afterSale, _ = bytes.Cut(page, []byte(`"`+saleMark+`"`))
		l.saleETag = etag(string(page))
		for code := range reply.CodeCount {
			title, text := refusalTexts(code)
			l.refusals[code] = render(content{Language: tag, Title: words[title], Text: words[text], Code: code.String()})
		}
		p.languages = append(p.languages, l)
		if tag == texts.Fallback {
			p.fallback = l
		}
	}
	return p
}

// Sale answers with the shopper's page.
func (p *Pages) Sale(req *request.Request, saleID string) {
	response := &req.Ctx.Response
	if !sale.ValidID(saleID) { // a valid id needs no escaping
		sale.RefuseUnknownSale.Write(response, 0)
		return
	}
	l := p.languageOf(req)
	response.Header.SetCanonical(policyName, salePolicy)
	if stillCached(req, htmlType, l.saleETag, acceptLanguage) {
		return
	}
	response.SetBody(l.beforeSale)
	response.AppendBodyString(`"`)
	response.AppendBodyString(saleID)
	response.AppendBodyString(`"`)
	response.AppendBody(l.afterSale)
}

// Widget answers with the widget's script.
func (p *Pages) Widget(req *request.Request) { p.widget.serve(req) }

// Refusal turns the refusal that is in the response into a page, if the visitor asks for HTML. The status and the
// other headers stay. It allocates nothing.
func (p *Pages) Refusal(req *request.Request, problem *reply.Problem) {
	if !accepts(req, "accept", "text/html") {
		return
	}
	response := &req.Ctx.Response
	response.Header.SetContentTypeBytes(htmlType)
	response.Header.SetCanonical(policyName, refusalPolicy)
	response.SetBodyRaw(p.languageOf(req).refusals[problem.Code])
}

// refusalTexts names the texts that explain a code to a visitor.
func refusalTexts(code reply.Code) (title, text string) {
	switch {
	case code == reply.UnknownSale:
		return "page_title", "unknown_sale"
	case code == reply.RateLimited || code == reply.Busy:
		return "busy_title", "busy_text"
	case code == reply.Denied:
		return "denied_title", "denied_text"
	case code.Status() >= 500:
		return "down_title", "down_text"
	default:
		return "bad_request_title", "bad_request_text"
	}
}

func render(c content) []byte {
	c.Style = template.CSS(style)
	var page bytes.Buffer
	if err := layout.Execute(&page, c); err != nil {
		panic(err)
	}
	return page.Bytes()
}

// widgetSource joins the scripts in one scope. The texts and the style sheet travel inside, so that a shop's
// content security policy has to allow only the script.
func widgetSource(catalogue texts.Catalogue) string {
	words, _ := json.Marshal(catalogue)
	sheet, _ := json.Marshal(asset("widget.css"))
	return strings.Join([]string{
		`(() => {`, `"use strict";`, "const CATALOGUE = " + string(words) + ";", "const STYLE = " + string(sheet) + ";",
		asset("api.js"), asset("kept.js"), asset("watch.js"), asset("shopper.js"), asset("view.js"), asset("element.js"), `})();`,
	}, "\n")
}

// asset reads a file as a browser would hash it, also in a checkout with Windows line ends.
func asset(name string) string {
	text, err := assets.ReadFile("assets/" + name)
	if err != nil {
		panic(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.StdEncoding.EncodeToString(sum[:])
}
