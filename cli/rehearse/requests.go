package rehearse

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"time"

	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// offer is the part of a sale's public view that the crowd acts on.
type offer struct {
	PerBuyer int64 `json:"per_buyer"`
	Variants []struct {
		ID string `json:"id"`
	} `json:"variants"`
}

// minToken is well below the length of any real token.
const minToken = 32

// saleRefusals are the answers that a running sale gives. Any other means that the crowd is in the wrong place.
var saleRefusals = []reply.Code{
	reply.NotStarted, reply.Ended, reply.Paused, reply.SoldOut, reply.NotEnoughStock, reply.BuyerLimitReached,
	reply.OrderClosed, reply.TokenExpired, reply.InvalidToken,
}

// awaitSale waits until every gateway knows the sale, which takes a new one about a second.
func (r *rush) awaitSale(ctx context.Context) error {
	for _, gateway := range r.Gateways {
		for deadline := time.Now().Add(r.RetryFor); ; {
			got, err := r.exchange(ctx, gateway, request{method: http.MethodGet})
			if err != nil {
				return fmt.Errorf("the gateway at %s does not answer: %w", gateway, err)
			}
			if got.status == http.StatusOK && json.Unmarshal(got.body, &r.offer) == nil && r.offer.PerBuyer > 0 {
				break
			}
			if !got.saysNothing() && got.outcome != reply.UnknownSale.String() || time.Now().After(deadline) {
				return fmt.Errorf("%w; check that it is a gateway of this deployment, with the same Redis and path_prefix", got.unexpected())
			}
			if err := sleep(ctx, max(got.retryAfter, 50*time.Millisecond)); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeToken returns no token and no error when the sale refuses.
func (r *rush) takeToken(ctx context.Context, buyer, variant string) (*heldToken, error) {
	ask := request{method: http.MethodPost, path: "/tokens", header: http.Header{}}
	if variant != "" {
		ask.body = fmt.Sprintf(`{"variant":%q}`, variant)
	}
	r.Identify(ask.header, buyer)
	got, err := r.insist(ctx, Token, ask)
	if err != nil {
		return nil, err
	}
	return r.readToken(&got, buyer)
}

func (r *rush) readToken(got *answer, buyer string) (*heldToken, error) {
	if got.refusedBySale() {
		r.record.refuse(buyer, got.outcome)
		return nil, nil
	}
	var issued struct {
		Token    string `json:"token"`
		OrderURL string `json:"order_url"`
	}
	if got.status != http.StatusCreated || json.Unmarshal(got.body, &issued) != nil || len(issued.Token) < minToken {
		return nil, got.unexpected()
	}
	return &heldToken{buyer: buyer, token: issued.Token, order: path.Base(issued.OrderURL)}, nil
}

// purchase sends a token until it has an answer, and returns the outcome.
func (r *rush) purchase(ctx context.Context, step Step, held *heldToken, quantity int64) (string, error) {
	ask := request{method: http.MethodPost, path: "/orders", header: http.Header{sale.TokenHeader: {held.token}}}
	if quantity != 1 {
		ask.body = fmt.Sprintf(`{"quantity":%d}`, quantity)
	}
	got, err := r.insist(ctx, step, ask)
	if err != nil {
		return "", err
	}
	var receipt sale.Receipt
	switch {
	case got.refusedBySale():
		r.record.lose(held, got.outcome)
		if quantity == 1 && !held.forged {
			r.record.refuse(held.buyer, got.outcome)
		}
	case madeOrder(got.outcome) && json.Unmarshal(got.body, &receipt) == nil && receipt.ID != "":
		r.record.win(held, &receipt)
	default:
		return "", got.unexpected()
	}
	return got.outcome, nil
}

func madeOrder(outcome string) bool { return outcome == Accepted || outcome == Repeated }

func (a *answer) refusedBySale() bool {
	return a.problem != nil && slices.Contains(saleRefusals, a.problem.Code)
}

func (a *answer) unexpected() error {
	if a.problem != nil {
		return fmt.Errorf("%s answered %s, %q", a.url, a.outcome, a.problem.Detail)
	}
	return fmt.Errorf("%s answered with HTTP %d and no document of the sale API", a.url, a.status)
}
