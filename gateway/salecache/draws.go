package salecache

import (
	"context"
	"errors"

	"flashgate/gateway/page"
	"flashgate/internal/raffle"
)

// cachedDraws bounds the draws in memory. One of a million entries takes about 3 MB.
const cachedDraws = 16

var errNoDraw = errors.New("the draw is not in Redis at present")

// Draw is the published draw of a sale whose raffle has been drawn. It never changes, and its seed's hash names it.
func (c *Cache) Draw(view *View) (page.Document, error) {
	if draw, found := c.draws.Get(view.Status.SeedHash); found {
		return draw, nil
	}
	c.readingDraw.Lock()
	defer c.readingDraw.Unlock()
	if draw, found := c.draws.Get(view.Status.SeedHash); found {
		return draw, nil
	}
	packed, err := c.stock.Sale(view.Status.Terms.ID).Draw(context.Background())
	if err != nil || packed == nil {
		return page.Document{}, errors.Join(errNoDraw, err)
	}
	text, err := raffle.Unpack(packed)
	if err != nil {
		return page.Document{}, err
	}
	draw := page.NewGzippedDocument(text, packed)
	c.draws.Add(view.Status.SeedHash, draw)
	return draw, nil
}
