package rehearse

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// Kind is how a visitor behaves.
type Kind string

// The kinds of visitor.
const (
	Plain       Kind = "plain"
	DoubleClick Kind = "double_click" // sends its token twice at once
	Forger      Kind = "forger"       // sends a token that no gateway issued
	Replayer    Kind = "replayer"     // sends its token again and again
	Greedy      Kind = "greedy"       // tries to buy past its allowance
)

// The kinds of visitor in a room.
const (
	Person        Kind = "person"         // joins once, polls as told and buys
	Script        Kind = "script"         // one of a script's accounts: joins first, and asks all the time
	Leaver        Kind = "leaver"         // joins, becomes present and goes away
	CookieDropper Kind = "cookie_dropper" // never sends a ticket back, and is a new buyer with each request
	Latecomer     Kind = "latecomer"      // a person who joins after the draw
	Member        Kind = "member"         // a person with earlier orders
	NewAccount    Kind = "new_account"    // one of a scalper's, which behaves as a person does
)

// buys reports whether the kind buys a unit if it can.
func (k Kind) buys() bool { return k != Forger && k != Leaver && k != CookieDropper }

// mix repeats through the crowd, so that every kind is among the winners of even a small sale.
var mix = [...]Kind{
	Plain, DoubleClick, Greedy, Replayer, Forger, Plain, Plain, Plain, Plain, Plain,
	Plain, DoubleClick, Plain, Plain, Plain, Plain, Plain, Plain, Plain, Plain,
}

const (
	replays = 3
	// maxAtOnce bounds the requests that one visitor has under way.
	maxAtOnce = 4
	// maxRounds is how often a visitor starts over because the sale reopened under its token.
	maxRounds = 3
)

type visitor struct {
	*rush
	buyer, variant string
}

func (r *rush) visit(ctx context.Context, number int) error {
	v := visitor{rush: r, buyer: fmt.Sprintf("%s-%d", r.Name, number+1)}
	if len(r.offer.Variants) > 0 {
		v.variant = r.offer.Variants[number%len(r.offer.Variants)].ID
	}
	kind := mix[number%len(mix)]
	r.record.arrive(kind)
	switch kind {
	case Forger:
		return v.forge(ctx)
	case Greedy:
		return v.hoard(ctx)
	case DoubleClick:
		return v.buy(ctx, 2, 0)
	case Replayer:
		return v.buy(ctx, 1, replays)
	default:
		return v.buy(ctx, 1, 0)
	}
}

// buy sends one token, first in several clicks at once and then in repeats one after another.
func (v visitor) buy(ctx context.Context, clicks, repeats int) error {
	for range maxRounds {
		held, err := v.takeToken(ctx, v.buyer, v.variant)
		if held == nil {
			return err
		}
		var last string
		if err := atOnce(clicks, func(click int) error {
			outcome, err := v.purchase(ctx, Purchase, held, 1)
			if click == 0 {
				last = outcome
			}
			return err
		}); err != nil {
			return err
		}
		for range repeats {
			if _, err := v.purchase(ctx, Purchase, held, 1); err != nil {
				return err
			}
		}
		if last != reply.TokenExpired.String() {
			break
		}
	}
	return nil
}

// hoard asks for too many units in one order, and then races several tokens against each other.
func (v visitor) hoard(ctx context.Context) error {
	held, err := v.takeToken(ctx, v.buyer, v.variant)
	if held == nil {
		return err
	}
	if _, err := v.purchase(ctx, Purchase, held, min(v.offer.PerBuyer+1, sale.MaxPerBuyer)); err != nil {
		return err
	}
	return atOnce(int(min(v.offer.PerBuyer+2, maxAtOnce)), func(int) error { return v.buy(ctx, 1, 0) })
}

// forge alters the order id in a real token, or makes a token up if it gets none.
func (v visitor) forge(ctx context.Context) error {
	forged := madeUpToken(v.buyer)
	held, err := v.takeToken(ctx, v.buyer, v.variant)
	if err != nil {
		return err
	}
	if held != nil {
		const from, to = 4, 20
		forged.token = held.token[:from] + rand.Text()[from:to] + held.token[to:]
	}
	_, err = v.purchase(ctx, Purchase, forged, 1)
	return err
}

func madeUpToken(buyer string) *heldToken {
	return &heldToken{buyer: buyer, token: strings.Repeat(rand.Text(), 3), forged: true}
}

func atOnce(count int, do func(int) error) error {
	var others errgroup.Group
	for i := 1; i < count; i++ {
		others.Go(func() error { return do(i) })
	}
	return cmp.Or(do(0), others.Wait())
}
