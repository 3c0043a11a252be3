package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	faultSale = "drop"
	perBuyer  = 2
	shoppers  = 12
	// unwanted starts the ids of the buyers whose orders the shop refuses, so that units come back all the time.
	unwanted = "unwanted-"
)

// ticket is one token, and every definite answer that it got.
type ticket struct {
	buyer, token, order string
	answers             []heard
}

// heard is an answer that says what became of a token: its order, or a refusal other than 429 and 503.
type heard struct {
	answer
	sent, received time.Time
}

// crowd buys through several gateways as the API says to, and records what it is told.
type crowd struct {
	// allowed holds the crowd back: while that many orders are won, shoppers only ask again for orders that exist.
	// So the sale cannot be over before its faults have struck, however slow the machine.
	allowed atomic.Int64
	won     atomic.Int64
	// unknown counts the answers that left an outcome open: 429, 503 or none at all.
	unknown atomic.Int64
	soldOut atomic.Bool
	// shopping counts the shoppers who may yet make an order.
	shopping atomic.Int64

	// gateways are those that the load balancer sends to.
	gateways atomic.Pointer[[]*node]
	// gatewaysDie excuses requests that get no answer at all.
	gatewaysDie bool
	buyers      atomic.Int64
	visits      atomic.Int64

	leaving  atomic.Bool
	givingUp context.Context
	present  sync.WaitGroup

	mu      sync.Mutex
	tickets []*ticket
	winners []*ticket
	// misled holds the answers that no fault excuses.
	misled []string
}

// arrive starts the shoppers, and one visitor of the shop. A request that is refused for now is sent again until ctx ends.
func (c *crowd) arrive(ctx context.Context, seed uint64) {
	c.givingUp = ctx
	for i := range uint64(shoppers) {
		random := rand.New(rand.NewPCG(seed, i))
		c.keepDoing(func() {
			c.shopping.Add(1)
			shops := c.won.Load() < c.allowed.Load()
			if shops {
				c.shop(random)
			}
			if c.shopping.Add(-1); !shops {
				c.askAgain(random)
				time.Sleep(40 * time.Millisecond)
			}
			time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
		})
	}
	c.keepDoing(func() {
		got := c.gateway().request(http.MethodGet, "/products/1", "")
		if c.visits.Add(1); got.Body != "the shop" && (got.Err == nil || !c.gatewaysDie) {
			c.mislead("a visitor of the shop got %s", got)
		}
		time.Sleep(10 * time.Millisecond)
	})
}

func (c *crowd) keepDoing(step func()) {
	c.present.Go(func() {
		for !c.leaving.Load() {
			step()
		}
	})
}

// leave lets each shopper finish with the token in hand.
func (c *crowd) leave() {
	c.leaving.Store(true)
	c.present.Wait()
}

func (c *crowd) gateway() *node {
	gateways := *c.gateways.Load()
	return gateways[rand.IntN(len(gateways))]
}

func (c *crowd) mislead(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.misled = append(c.misled, fmt.Sprintf(format, args...))
}

// shop is one buyer's visit.
func (c *crowd) shop(random *rand.Rand) {
	buyer := fmt.Sprint("buyer-", c.buyers.Add(1))
	switch random.IntN(12) {
	case 0:
		c.buy(unwanted+buyer, 1, 1)
	case 1, 2: // a double click
		c.buy(buyer, 1, 2)
	case 3: // more tabs than the allowance
		inParallel(perBuyer+1, perBuyer+1, func(int) { c.buy(buyer, 1, 1) })
	case 4:
		c.buy(buyer, perBuyer, 1)
	default:
		c.buy(buyer, 1, 1)
	}
}

// takeToken returns nil if the buyer gets none.
func (c *crowd) takeToken(buyer string) *ticket {
	issued, answered := c.insist(func(gateway *node) answer { return gateway.askToken(faultSale, buyer, "") })
	if issued.Status != http.StatusCreated {
		if issued.code() == "sold_out" {
			c.soldOut.Store(true)
		} else if answered {
			c.mislead("%s asked for a token and got %s", buyer, issued)
		}
		return nil
	}
	held := &ticket{buyer: buyer, token: issued.get("token"), order: path.Base(issued.get("order_url"))}
	c.mu.Lock()
	c.tickets = append(c.tickets, held)
	c.mu.Unlock()
	return held
}

func (c *crowd) buy(buyer string, quantity, clicks int) {
	held := c.takeToken(buyer)
	if held == nil {
		return
	}
	inParallel(clicks, clicks, func(int) {
		if c.purchase(held, quantity).code() == "not_enough_stock" {
			c.purchase(held, 1)
		}
	})
}

func (c *crowd) purchase(held *ticket, quantity int) answer {
	return c.record(held, func(gateway *node) answer {
		return gateway.purchase(faultSale, held.token, fmt.Sprintf(`{"quantity":%d}`, quantity))
	})
}

// askAgain is a winner who reloads the page, or sends the token once more.
func (c *crowd) askAgain(random *rand.Rand) {
	c.mu.Lock()
	latest := c.winners[max(0, len(c.winners)-50):]
	c.mu.Unlock()
	if len(latest) == 0 {
		return
	}
	held := latest[random.IntN(len(latest))]
	if random.IntN(2) == 0 {
		c.purchase(held, 1)
		return
	}
	c.record(held, func(gateway *node) answer {
		return gateway.request(http.MethodGet, "/_flash/sales/"+faultSale+"/orders/"+held.order, "")
	})
}

// sendAllAgain sends each token a last time, when gateways answer losers from memory.
func (c *crowd) sendAllAgain() {
	inParallel(len(c.tickets), shoppers, func(i int) { c.purchase(c.tickets[i], 1) })
}

func (c *crowd) record(held *ticket, ask func(*node) answer) answer {
	got, answered := c.insist(ask)
	if !answered {
		return answer{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if got.won() && !held.won() {
		c.winners = append(c.winners, held)
		c.won.Add(1)
	}
	held.answers = append(held.answers, got)
	return got.answer
}

// insist repeats a request at any gateway until the answer is definite. It waits less than Retry-After asks, which
// only makes the test harder.
func (c *crowd) insist(ask func(*node) answer) (got heard, answered bool) {
	for c.givingUp.Err() == nil {
		got = heard{sent: time.Now(), answer: ask(c.gateway()), received: time.Now()}
		if got.Err == nil && got.Status != http.StatusServiceUnavailable && got.Status != http.StatusTooManyRequests {
			return got, true
		}
		if c.unknown.Add(1); got.Err == nil && got.Header.Get("Retry-After") == "" {
			c.mislead("%s came without Retry-After", got)
		} else if got.Err != nil && !c.gatewaysDie {
			c.mislead("a buyer got no answer: %s", got)
		}
		time.Sleep(25*time.Millisecond + rand.N(50*time.Millisecond))
	}
	return got, false
}

func (held *ticket) won() bool {
	return slices.ContainsFunc(held.answers, func(got heard) bool { return got.won() })
}

func (held *ticket) String() string {
	var told []string
	for _, got := range held.answers {
		told = append(told, fmt.Sprint(got.Status, " ", got.code(), got.get("state")))
	}
	return fmt.Sprintf("order %s of %s (told: %s)", held.order, held.buyer, strings.Join(told, ", "))
}

func (held *ticket) toldAccepted() bool {
	return slices.ContainsFunc(held.answers, func(got heard) bool { return got.Status == http.StatusAccepted })
}
