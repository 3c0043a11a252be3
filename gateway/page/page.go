// Package page serves what a visitor's browser shows: the shopper's page, the widget, and the waiting and refusal pages.
// Their pieces are rendered when the config is read.
package page

import (
	"embed"
	"html"
	"html/template"
	"maps"
	"slices"
	"strings"

	"flashgate/gateway/exchange"
	"flashgate/internal/brand"
	"flashgate/internal/config"
	"flashgate/internal/sale"
	"flashgate/internal/texts"
)

//go:generate go run ./bundler

//go:embed assets/*.html bundled
var assets embed.FS

var (
	elementStyle = asset("bundled/page.css")
	elementNeeds = needs{style: elementStyle, script: "'self'", showsCards: true}
)

const (
	htmlType       = "text/html; charset=utf-8"
	acceptLanguage = "Accept-Language"
)

// Pages are the pages of one config, under one brand. They are never changed.
type Pages struct {
	*shared
	shop *shopBrand
	look *look
}

// shared is the same under every brand.
type shared struct {
	editions   []*edition // the fallback first
	chooser    *chooser
	widget     *file
	raffle     *file
	widgetPath string
	brandFiles map[string]*file
	unbranded  *look
}

// edition has the pages in one language.
type edition struct {
	Tag       string            `json:"tag"`
	Locale    string            `json:"locale"`
	Direction string            `json:"direction"`
	Texts     map[string]string `json:"texts"`

	languageAttributes, logoAlt string // as HTML
	refusals                    refusalPages
	rooms                       map[string]*waitingPages
}

// New renders the pages, under the brand at the top of the file.
func New(cfg *config.Config) *Pages {
	catalogue := texts.With(cfg.Texts)
	tags := slices.DeleteFunc(slices.Sorted(maps.Keys(catalogue)), func(tag string) bool { return tag == texts.Fallback })
	tags = slices.Insert(tags, 0, texts.Fallback)
	s := &shared{
		chooser: newChooser(tags), widgetPath: cfg.PathPrefix + "/" + WidgetName,
		brandFiles: newBrandFiles(cfg.Brand.Files), unbranded: newLook(brand.Page{}, brand.Files{}, ""),
	}
	for _, tag := range tags {
		locale := texts.Locale(tag)
		e := &edition{Tag: tag, Locale: locale.String(), Direction: texts.Direction(locale), Texts: catalogue[tag]}
		e.languageAttributes, e.logoAlt = ` lang="`+e.Locale+`" dir="`+e.Direction+`"`, html.EscapeString(e.Texts["logo_alt"])
		e.refusals, e.rooms = newRefusalPages(e, cfg.Buyer.LoginURL), newWaitingPages(e, cfg)
		s.editions = append(s.editions, e)
	}
	s.widget = newFile([]byte(widgetSource(s.editions)), scriptType, true)
	s.raffle = newFile([]byte(raffleSource(s.editions)), scriptType, true)
	return (&Pages{shared: s}).OfShop(cfg)
}

func (p *Pages) editionFor(req *exchange.Request) *edition { return p.editions[p.chooser.choose(req)] }

// Sale answers with the shopper's page.
func (p *Pages) Sale(req *exchange.Request, saleID string) {
	if !sale.ValidID(saleID) { // a valid id needs no escaping
		req.Reply.Refuse(sale.RefuseUnknownSale, 0)
		p.Refusal(req, sale.RefuseUnknownSale.Code)
		return
	}
	p.showElement(req, "page_title", "flash-sale", ` sale="`+saleID+`"`)
}

// showElement answers with a page that is one of the widget's elements.
func (p *Pages) showElement(req *exchange.Request, titleKey, name, attributes string) {
	e, out := p.editionFor(req), &req.Reply
	p.look.begin(out, e, e.Texts[titleKey], p.look.elementPolicy)
	p.look.openPart(out, e, elementStyle)
	appendAll(out, "<", name, attributes, ` lang="`, e.Tag, `" whole-page></`, name, "><noscript>")
	appendText(out, e.Texts["needs_script"])
	appendAll(out, `</noscript><script src="`, p.widgetPath, `"></script>`)
	p.look.end(out)
	if stillCached(req, htmlType, etag(out.Body()), acceptLanguage) {
		out.ResetBody()
	}
}

// Widget answers with the widget's script.
func (p *Pages) Widget(req *exchange.Request) { p.widget.serve(req) }

// RaffleScript answers with the card's part for raffles.
func (p *Pages) RaffleScript(req *exchange.Request) { p.raffle.serve(req) }

func render[Content any](layout *template.Template, content Content) string {
	var rendered strings.Builder
	if err := layout.Execute(&rendered, content); err != nil {
		panic(err)
	}
	return rendered.String()
}

// asset reads a file as a browser would hash it, also in a checkout with Windows line ends.
func asset(name string) string {
	text, err := assets.ReadFile(name)
	if err != nil {
		panic(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}
