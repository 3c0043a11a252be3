package main

import (
	"bytes"
	"net/http"

	"flashgate/internal/testkit"
)

// The fields that Chromium sends, with the cookies of a shop's analytics.
const (
	browserFields = "Connection: keep-alive\r\n" +
		`sec-ch-ua: "Chromium";v="140", "Not=A?Brand";v="24", "Google Chrome";v="140"` + "\r\n" +
		"sec-ch-ua-mobile: ?0\r\n" +
		`sec-ch-ua-platform: "Windows"` + "\r\n" +
		"User-Agent: Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36\r\n" +
		"Sec-Fetch-Site: same-origin\r\n" +
		"Referer: https://" + shopHost + "/\r\n" +
		"Accept-Encoding: gzip, deflate, br, zstd\r\n" +
		"Accept-Language: en-US,en;q=0.9\r\n" +
		"Cookie: _ga=GA1.1.1234567890.1790000000; _fbp=fb.1.1790000000000.123456789012345678; consent=analytics\r\n"
	navigationFields = browserFields + "Upgrade-Insecure-Requests: 1\r\n" +
		"Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8\r\n" +
		"Sec-Fetch-Mode: navigate\r\nSec-Fetch-User: ?1\r\nSec-Fetch-Dest: document\r\n"
	scriptFields = browserFields + "Accept: */*\r\nOrigin: https://" + shopHost + "\r\nSec-Fetch-Mode: cors\r\nSec-Fetch-Dest: empty\r\n"
)

// navigate loads a page as a browser does. It unpacks only a body that differs from the last right one.
func (c *connection) navigate(visitor int, to page) error {
	if err := c.send(visitor, http.MethodGet, to.Path, navigationFields); err != nil {
		return err
	}
	if c.reply.StatusCode() == http.StatusOK && c.rightBody != nil && bytes.Equal(c.reply.Body(), c.rightBody) {
		return nil
	}
	if text, err := c.reply.BodyUncompressed(); err != nil || c.reply.StatusCode() != http.StatusOK || string(text) != to.Body {
		return c.unexpected()
	}
	c.rightBody = bytes.Clone(c.reply.Body())
	return nil
}

// awaitCompressed returns the bytes that a browser gets for the page, once the server sends the same ones compressed
// several times in a row.
func (l *lab) awaitCompressed(at *server, of page) (body string) {
	c, repeats := l.newConnection(at), 0
	defer c.close()
	testkit.Eventually(l, at.name+" has the page compressed", func() bool {
		l.must(c.navigate(0, of))
		if repeats++; string(c.reply.Body()) != body || len(c.reply.Header.ContentEncoding()) == 0 {
			body, repeats = string(c.reply.Body()), 0
		}
		return repeats == 50
	})
	return body
}
