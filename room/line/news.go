package line

import (
	"slices"
	"time"

	"flashgate/room"
)

// maxNews bounds the passes of which one sync tells.
const maxNews = 256

func (l *Line) use(v *Visit, p *pass, now int64) {
	if v.pass == nil {
		v.pass = p
		p.requests.Add(1)
	}
	p.usedAt.Store(now)
	p.confirmed = p.confirmed || v.Returned
	l.mirror.activate(p)
}

// lifeWithoutUse is how long a pass whose ticket has come back lasts after a request.
func lifeWithoutUse(settings *room.Settings) time.Duration {
	if settings.OfSale {
		return settings.Stay
	}
	return settings.Idle
}

func lifeUnconfirmed(settings *room.Settings) time.Duration {
	return min(unconfirmedLife, lifeWithoutUse(settings))
}

func (p *pass) life(settings *room.Settings) time.Duration {
	switch {
	case !p.collected:
		return latePoll // noteKept sets usedAt to match
	case p.confirmed:
		return lifeWithoutUse(settings)
	default:
		return lifeUnconfirmed(settings)
	}
}

// item is the news of one pass.
type item struct {
	pass          *pass
	until, endsAt int64
}

// news lists the passes whose deadline in Redis must move. A deadline is moved only when half of it has run, so Redis
// hears of a pass a few times in each idle period, however many requests it makes. A gateway that is stopping tells all.
func (m *mirror) news(settings *room.Settings, now int64, last bool) (items []item) {
	m.active = slices.DeleteFunc(m.active, func(p *pass) bool {
		inUse, life := p.requests.Load() > 0, p.life(settings).Milliseconds()
		news := item{pass: p, until: p.usedAt.Load() + life}
		if inUse {
			news.until = now + life
		}
		if p.endsAt != 0 {
			news.until = min(news.until, p.endsAt)
		}
		if p.shortened {
			news.endsAt = p.endsAt
		}
		p.isActive = m.passes[p.id] == p && (inUse || p.shortened || news.until > p.reported)
		if p.isActive && len(items) < maxNews && (p.shortened || news.until > p.reported && (last || p.reported-now < life/2)) {
			items = append(items, news)
		}
		return !p.isActive
	})
	return items
}

func appendNews(out []byte, items []item) []byte {
	for _, news := range items {
		out = appendNumbers(append(out, ';'), news.pass.id, news.until, news.endsAt)
	}
	return out
}

func markReported(items []item) {
	for _, news := range items {
		news.pass.reported = news.until
		news.pass.shortened = news.pass.shortened && news.endsAt != news.pass.endsAt
	}
}
