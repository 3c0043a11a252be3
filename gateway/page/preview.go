package page

import (
	"cmp"
	"html"
	"net/http"

	"flashgate/gateway/request"
)

// Preview answers a chat app that fetches a link behind a room. It names the room, since an error would leave the link bare.
func (p *Pages) Preview(req *request.Request, roomTitle string) {
	e, response := p.editionFor(req), &req.Ctx.Response
	title := html.EscapeString(cmp.Or(roomTitle, e.Texts["room_title"]))
	response.SetStatusCode(http.StatusOK)
	response.Header.SetContentTypeBytes(htmlType)
	response.Header.SetBytesK(policyName, closedPolicy)
	for _, piece := range [...]string{
		`<!doctype html><html lang="`, e.Locale, `" dir="`, e.Direction, `"><head><meta charset="utf-8"><title>`, title,
		`</title><meta property="og:title" content="`, title, `"><meta property="og:type" content="website">`,
		`<meta name="twitter:card" content="summary"><meta name="robots" content="noindex"></head><body><h1>`, title, `</h1></body></html>`,
	} {
		response.AppendBodyString(piece)
	}
}
