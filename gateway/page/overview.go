package page

import "flashgate/gateway/exchange"

// Overview answers with the page that lists the sales.
func (p *Pages) Overview(req *exchange.Request) {
	p.showElement(req, "overview_title", "flash-sales", "")
}

// Document is JSON that many visitors fetch. It is compressed once, and a browser that has it gets a 304.
type Document struct{ file *file }

// NewDocument keeps the content, which must not change afterwards.
func NewDocument(content []byte) Document {
	return Document{newFile(content, "application/json", true)}
}

// NewGzippedDocument is NewDocument for content that is at hand in both forms.
func NewGzippedDocument(content, gzipped []byte) Document {
	f := newFile(content, "application/json", false)
	f.gzipped = gzipped
	return Document{f}
}

// Serve answers with the document.
func (d Document) Serve(req *exchange.Request) { d.file.serve(req) }
