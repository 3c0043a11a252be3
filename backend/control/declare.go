package control

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// ErrNotOwner refuses a shop's call on a sale that it did not declare.
var ErrNotOwner = reply.New(reply.Denied, "This sale belongs to the file, an operator or another shop. A shop's token opens only the sales that it has declared.")

// Declaration is what came of declaring a sale.
type Declaration struct {
	Created bool
	Edited  bool
	// Ignored, unless empty, says which of the terms did not take effect and what to do instead.
	Ignored string
}

// Declare registers a sale from the file or the admin API, and seeds it once. For a known sale it applies
// edited terms until the sale opens, and afterwards only those that `following` takes.
func (c *Control) Declare(ctx context.Context, terms sale.Terms, source ledger.Source) (done Declaration, err error) {
	digest := digestOf(terms)
	stored, err := c.Ledger.Sale(ctx, terms.ID)
	if errors.Is(err, ledger.ErrUnknownSale) {
		if done.Created, err = c.register(ctx, terms, digest, source); err == nil {
			stored, err = c.Ledger.Sale(ctx, terms.ID)
		}
	}
	switch {
	case err != nil:
	case source.Shop != "" && stored.Owner != source.Shop:
		err = ErrNotOwner
	case stored.Unsupported != nil:
		err = stored.Unsupported
	case !stored.Seeded:
		err = c.seed(ctx, terms.ID)
	}
	if err != nil {
		return done, err
	}

	if stored.Declared != digest && stored.Terms.Rehearsal == terms.Rehearsal && c.Now().Before(stored.Terms.StartsAt) {
		err = c.revise(ctx, terms.ID, func(s *ledger.Sale) (sequence, error) {
			return redeclare(s, &terms, edited(s, terms)), nil
		})
		if !errors.Is(err, stock.ErrOpened) {
			return Declaration{Edited: err == nil}, err
		}
	}
	done.Ignored = differences(&stored.Terms, &terms)
	if c.Archived(stored.Head) || digestOf(following(stored.Terms, &terms)) == digestOf(stored.Terms) {
		return done, nil
	}
	done.Edited = true
	return done, c.revise(ctx, terms.ID, func(s *ledger.Sale) (sequence, error) {
		s.Terms = following(s.Terms, &terms)
		return databaseFirst, nil
	})
}

// redeclare gives a locked sale that has not opened a new declaration, and the terms that follow from it.
func redeclare(s *ledger.Sale, declared *sale.Terms, terms sale.Terms) sequence {
	s.Terms, s.Declared, s.DeclaredTerms = terms, digestOf(*declared), declared
	return redisFirstBeforeOpening
}

// following gives a sale that has opened those declared terms that can still change.
func following(terms sale.Terms, declared *sale.Terms) sale.Terms {
	if terms.Rates = declared.Rates; terms.Room != nil && declared.Room != nil {
		terms.Room = declared.Room
	}
	if terms.Raffle != nil && declared.Raffle != nil {
		terms.Raffle = &sale.Raffle{OpensAt: terms.Raffle.OpensAt, Rate: declared.Raffle.Rate}
	}
	// With another start or currency, the declaration is of another sale under a used id, and its prices are not this one's.
	if !declared.StartsAt.Equal(terms.StartsAt) || declared.Currency != terms.Currency {
		return terms
	}
	if terms.OpeningPrice = terms.BasePrice(); terms.OpeningPrice == declared.Price {
		terms.OpeningPrice = ""
	}
	relinked := terms.Reserves() && declared.Reserves()
	variants := slices.Clone(terms.Variants)
	for i := range variants {
		variant := &variants[i]
		if index := declared.VariantIndex(variant.ID); index < 0 {
			// It is still on sale, so it keeps what it had from the sale.
			variant.Price, variant.CheckoutURL = terms.PriceOf(*variant), cmp.Or(variant.CheckoutURL, terms.CheckoutURL)
		} else if variant.Title, variant.Price = declared.Variants[index].Title, declared.Variants[index].Price; relinked {
			variant.CheckoutURL = declared.Variants[index].CheckoutURL
		}
	}
	terms.Title, terms.Image, terms.URL, terms.Price, terms.Variants = declared.Title, declared.Image, declared.URL, declared.Price, variants
	if terms.Unlisted, terms.Page, terms.Tiers = declared.Unlisted, declared.Page, declared.Tiers; relinked {
		terms.CheckoutURL = declared.CheckoutURL
	}
	return terms
}

func (c *Control) register(ctx context.Context, terms sale.Terms, digest string, source ledger.Source) (bool, error) {
	if err := c.refuseIfFull(ctx); err != nil {
		return false, err
	}
	return c.Ledger.Register(ctx, terms, digest, source)
}

// seed puts a registered sale into Redis. It opens to buyers only after the database has recorded that, so a
// sale that may have sold a unit is never seeded again.
func (c *Control) seed(ctx context.Context, id string) error {
	// A sale that is new to the database may be an old one to Redis or data_dir.
	stored, err := c.Ledger.Sale(ctx, id)
	if err == nil {
		err = c.verify(ctx, stored.Head)
	}
	if err != nil {
		return err
	}
	if _, err := c.Ledger.Update(ctx, id, func(s *ledger.Sale) error {
		if s.Seeded || s.Stopped != "" {
			return nil
		}
		s.Seeded = true
		return c.Stock.Sale(id).Begin(ctx, s.Epoch)
	}); err != nil {
		return err
	}
	if err := c.Stock.List(ctx, id); err != nil {
		return err
	}
	_, err = c.reconcileLocked(ctx, id)
	return err
}

// edited applies a declaration to a sale that has not opened. Commands can change the stock and the end, so the sale
// keeps each of those that the declaration has left as it was.
func edited(s *ledger.Sale, terms sale.Terms) sale.Terms {
	before := s.DeclaredTerms
	if before == nil {
		// Only a digest is known. It fits if the declaration has left all stocks and the end alone.
		if before = new(withStockAndEnd(s.Terms, &terms)); digestOf(*before) != s.Declared {
			before = &s.Terms
		}
	}
	terms.Variants = slices.Clone(terms.Variants)
	for i, variant := range terms.Variants {
		was, is := before.VariantIndex(variant.ID), s.Terms.VariantIndex(variant.ID)
		if was >= 0 && is >= 0 && before.Variants[was].Stock == variant.Stock {
			terms.Variants[i].Stock = s.Terms.Variants[is].Stock
		}
	}
	if terms.EndsAt.Equal(before.EndsAt) && s.Terms.EndsAt.After(terms.StartsAt) {
		terms.EndsAt = s.Terms.EndsAt
	}
	return terms
}

func withStockAndEnd(terms sale.Terms, of *sale.Terms) sale.Terms {
	terms.EndsAt, terms.Variants = of.EndsAt, slices.Clone(terms.Variants)
	for i, variant := range terms.Variants {
		if index := of.VariantIndex(variant.ID); index >= 0 {
			terms.Variants[i].Stock = of.Variants[index].Stock
		}
	}
	return terms
}

func digestOf(terms sale.Terms) string {
	text, _ := json.Marshal(terms)
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// differences tells an operator how the declared terms differ from the stored ones, and what to do about each.
func differences(stored, declared *sale.Terms) string {
	if !declared.StartsAt.Equal(stored.StartsAt) {
		return fmt.Sprintf("The id %s belongs to the sale that started at %s, and an id is never reused. Give the new sale a new id.",
			stored.ID, stored.StartsAt.Format(time.RFC3339))
	}
	var advice []string
	for _, variant := range declared.Variants {
		if index := stored.VariantIndex(variant.ID); index >= 0 && stored.Variants[index].Stock != variant.Stock {
			command := fmt.Sprintf("flashgate sale restock %s --total %d", stored.ID, variant.Stock)
			if variant.ID != "" {
				command += " --variant " + variant.ID
			}
			advice = append(advice, fmt.Sprintf("The stored stock is %d; to change it, run `%s`.", stored.Variants[index].Stock, command))
		}
	}
	if !declared.EndsAt.Equal(stored.EndsAt) {
		advice = append(advice, fmt.Sprintf("The stored end is %s; to change it, run `flashgate sale extend %s --ends-at %s`.",
			stored.EndsAt.Format(time.RFC3339), stored.ID, declared.EndsAt.Format(time.RFC3339)))
	}
	if (stored.Room == nil) != (declared.Room == nil) {
		advice = append(advice, "A room cannot be added or removed once a sale has opened; start a sale under a new id.")
	}
	if digestOf(fixedPart(*stored)) != digestOf(fixedPart(*declared)) {
		advice = append(advice, "Only stock, end, rates, titles, prices, the image, links, tiers, listed and page can change once a sale has opened; for other terms, start a sale under a new id.")
	}
	return strings.Join(advice, " ")
}

// fixedPart keeps only the terms that cannot change after the opening.
func fixedPart(terms sale.Terms) sale.Terms {
	fixed := sale.Terms{
		SKU: terms.SKU, Currency: terms.Currency, PerBuyer: terms.PerBuyer, PerHousehold: terms.PerHousehold, MaxQueued: terms.MaxQueued,
		PayWithin: terms.PayWithin, Rehearsal: terms.Rehearsal,
	}
	if terms.Reserves() {
		fixed.CheckoutURL = "any"
	}
	if terms.Raffle != nil {
		fixed.Raffle = &sale.Raffle{OpensAt: terms.Raffle.OpensAt}
	}
	for _, variant := range terms.Variants {
		fixed.Variants = append(fixed.Variants, sale.Variant{ID: variant.ID, SKU: variant.SKU})
	}
	return fixed
}
