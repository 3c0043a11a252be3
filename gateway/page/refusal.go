package page

import (
	"bytes"
	"html/template"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"flashgate/gateway/exchange"
	"flashgate/internal/reply"
	"flashgate/internal/texts"
)

// shortWait is the longest wait, in seconds, that a page calls a moment.
const shortWait = 10

// The marks stand for what differs between two refusals. A text cannot hold them, since rendering replaces a NUL.
const (
	markEdge       = "\x00"
	waitMark       = "wait"
	messageMark    = "message"
	idMark         = "id"
	returnMark     = "return"
	returnPathMark = "return_path"
)

func mark(name string) string { return markEdge + name + markEdge }

var (
	refusalLayout = template.Must(template.New("").Parse(asset("assets/refusal.html")))
	refusalStyle  = asset("bundled/refusal.css")
)

// refusalContent fills the layout.
type refusalContent struct {
	Title, Text, RequestID, Code string
	Link                         template.HTML // if the refusal has one
}

// refusalPage is flashgate's part of a page, cut at its marks: every second piece is a mark's name.
type refusalPage struct {
	title  string
	pieces []string
}

// waitUnits are tried in order, and the first one that the wait holds twice is used.
var waitUnits = [...]struct {
	key     string
	seconds int
}{{"hours", 3600}, {"minutes", 60}, {"seconds", 1}}

// refusalPages are the refusals in one language.
type refusalPages struct {
	byCode [reply.CodeCount]refusalPage
	// longWait is for reply.RateLimited.
	longWait refusalPage
	// sharedNetwork is the same for an address that has taken too many places, which need not be this visitor's doing.
	sharedNetwork refusalPage
	// inShopsWords is for reply.NotEligible, if the tier has a message.
	inShopsWords refusalPage
	units        [len(waitUnits)]*counted
}

func newRefusalPages(e *edition, loginURL string) (pages refusalPages) {
	cut := func(code reply.Code, title, text string) refusalPage {
		c := refusalContent{Title: e.Texts[title], Text: text, RequestID: e.Texts["request_id"], Code: code.String()}
		if code == reply.Unauthenticated && loginURL != "" {
			c.Link = loginLink(loginURL, e.Texts["sign_in_link"])
		}
		page := strings.NewReplacer("<code></code>", "<code>"+mark(idMark)+"</code>", waitStandIn, mark(waitMark), messageStandIn, mark(messageMark)).
			Replace(render(refusalLayout, c))
		return refusalPage{c.Title, strings.Split(page, markEdge)}
	}
	for code := range reply.CodeCount {
		title, text := refusalTexts(code)
		words := e.Texts[text]
		if code == reply.UnknownSale {
			words = e.Texts["unknown_sale"] + " " + words
		}
		pages.byCode[code] = cut(code, title, words)
	}
	pages.longWait = cut(reply.RateLimited, "busy_title", texts.Fill(e.Texts["wait_text"], "time", waitStandIn))
	pages.sharedNetwork = cut(reply.RateLimited, "busy_title", texts.Fill(e.Texts["shared_network_text"], "time", waitStandIn))
	pages.inShopsWords = cut(reply.NotEligible, "not_eligible_title", messageStandIn)
	for i, unit := range waitUnits {
		pages.units[i] = e.counted(unit.key)
	}
	return pages
}

// The stand-ins carry the place of a wait or a message through the rendering. They are characters that Unicode leaves unused.
const waitStandIn, messageStandIn = "\ufdd0", "\ufdd1"

// refusalTexts names the texts that tell a visitor what happened, and what to do.
func refusalTexts(code reply.Code) (title, text string) {
	switch code {
	case reply.UnknownSale, reply.UnknownOrder, reply.UnknownRoom, reply.UnknownHost, reply.NotFound, reply.MethodNotAllowed:
		return "not_found_title", "not_found_text"
	case reply.RateLimited, reply.Busy:
		return "busy_title", "busy_text"
	case reply.InLine:
		return "busy_title", "in_line_text"
	case reply.NoPlace:
		return "no_place_title", "no_place_text"
	case reply.ChallengeRequired, reply.ChallengeFailed:
		return "no_place_title", "challenge_text"
	case reply.NotEligible:
		return "not_eligible_title", "not_eligible"
	case reply.Denied:
		return "denied_title", "denied_text"
	case reply.Unauthenticated:
		return "denied_title", "sign_in_text"
	case reply.BodyTooLarge:
		return "too_large_title", "too_large_text"
	case reply.HeadersTooLarge:
		return "too_large_title", "long_header_text"
	}
	if code.Status() >= http.StatusInternalServerError {
		return "down_title", "down_text"
	}
	return "bad_request_title", "bad_request_text"
}

// Refusal turns the refusal that is in the response into a page, if the visitor takes HTML. The status and the other
// headers stay. It allocates nothing but a tier's message.
func (p *Pages) Refusal(req *exchange.Request, code reply.Code) {
	if !AsksForPage(req) {
		return
	}
	e, look, out := p.editionFor(req), p.look, &req.Reply
	if code == reply.UnknownHost { // the host is no shop's, and serves no logo
		look = p.unbranded
	}
	page, unit, count := e.refusals.choose(code, out)
	var message string
	if code == reply.NotEligible {
		message = gjson.GetBytes(out.Body(), "message").Str
	}
	if message != "" {
		page = e.refusals.inShopsWords
	}
	look.begin(out, e, page.title, look.refusalPolicy)
	look.openPart(out, e, refusalStyle)
	for i, piece := range page.pieces {
		switch {
		case i%2 == 0:
			out.AppendText(piece)
		case piece == idMark:
			template.HTMLEscape(out, req.RequestID())
		case piece == messageMark:
			appendText(out, message)
		case piece == returnMark:
			appendReturnAddress(out, req)
		case piece == returnPathMark:
			appendReturnPath(out, req)
		case unit != nil:
			unit.appendTo(out, int64(count))
		}
	}
	look.end(out)
}

// retryAfter is the response's own header, in seconds, or 0.
func retryAfter(out *exchange.Reply) (seconds int) {
	if written := out.Fields.Get("Retry-After"); len(written) > 0 {
		seconds, _ = strconv.Atoi(string(written))
	}
	return seconds
}

func appendNumber(out *exchange.Reply, number int64) {
	var digits [20]byte
	out.Append(strconv.AppendInt(digits[:0], number, 10))
}

var sharedNetworkField = []byte(`"shared_network":true`)

// choose rounds a wait up, so that a visitor who keeps to it is let through.
func (r *refusalPages) choose(code reply.Code, refusal *exchange.Reply) (_ refusalPage, unit *counted, count int) {
	waitSeconds, page := retryAfter(refusal), r.longWait
	switch {
	case code != reply.RateLimited:
		return r.byCode[code], nil, 0
	case bytes.Contains(refusal.Body(), sharedNetworkField):
		waitSeconds, page = max(waitSeconds, 2), r.sharedNetwork
	case waitSeconds <= shortWait:
		return r.byCode[code], nil, 0
	}
	for i, unit := range waitUnits {
		if waitSeconds >= 2*unit.seconds {
			return page, r.units[i], (waitSeconds + unit.seconds - 1) / unit.seconds
		}
	}
	return r.byCode[code], nil, 0
}
