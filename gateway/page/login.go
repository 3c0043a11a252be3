package page

import (
	"html/template"
	"regexp"

	"github.com/valyala/fasthttp"

	"flashgate/gateway/request"
	"flashgate/internal/texts"
)

// loginLink leads to buyer.login_url, which the config has checked to be a path or a web address.
func loginLink(loginURL, words string) template.HTML {
	address := texts.Fill(template.HTMLEscapeString(loginURL), "return", mark(returnMark))
	address = texts.Fill(address, "return_path", mark(returnPathMark))
	return template.HTML(`<a href="` + address + `">` + template.HTMLEscapeString(words) + `</a>`)
}

// appendReturnAddress writes the address that was asked for, or a form's own page, as one value of a query, which HTML
// need not escape.
func appendReturnAddress(response *fasthttp.Response, req *request.Request) {
	if req.Secure() {
		response.AppendBodyString("https%3A%2F%2F")
	} else {
		response.AppendBodyString("http%3A%2F%2F")
	}
	appendQueryValue(response, req.Host())
	appendQueryValue(response, returnTarget(req))
}

// misleadingPath matches what a shop could take for another host, once it has decoded the path again or resolved its
// dots. The card has the same pattern.
var misleadingPath = regexp.MustCompile(`(?i)^/%(2f|5c|0)|^[^?]*(//|\\)`)

// appendReturnPath is appendReturnAddress without scheme and host.
func appendReturnPath(response *fasthttp.Response, req *request.Request) {
	path := onOwnSite(returnTarget(req))
	if misleadingPath.Match(path) {
		path = frontPage
	}
	appendQueryValue(response, path)
}

func returnTarget(req *request.Request) []byte {
	if sendsForm(req) {
		return formPage(req)
	}
	return req.Target()
}

func appendQueryValue(response *fasthttp.Response, rest []byte) {
	const piece = 128
	var quoted [3 * piece]byte
	for ; len(rest) > 0; rest = rest[min(piece, len(rest)):] {
		response.AppendBody(fasthttp.AppendQuotedArg(quoted[:0], rest[:min(piece, len(rest))]))
	}
}
