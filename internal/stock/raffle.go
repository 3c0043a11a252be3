package stock

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/raffle"
	"flashgate/internal/sale"
	"flashgate/internal/token"
)

var raffleScript = script("raffle")

// raffleLease is how long a worker that dies keeps the others from its raffles.
const raffleLease = 3 * time.Second

// Raffle is one worker's access to a sale's raffle. Its calls fail with ErrFenced while another worker has the lease.
type Raffle struct {
	sale   *Sale
	worker string
}

// Raffle makes no call to Redis.
func (s *Sale) Raffle() *Raffle { return &Raffle{sale: s, worker: rand.Text()} }

// RaffleLook is a raffle as Redis had it at one moment.
type RaffleLook struct {
	// Whole is false if Redis may lack a part, or has become another server. Buyers are refused then.
	Whole bool
	// Kept is true if no other worker has had the lease since this one's last call.
	Kept       bool
	Now        time.Time
	Generation int64 // changes whenever Redis is filled anew
	Seed       string
	Phase      sale.Phase
	// Revision is that of the last change of an entry, and Stored that of the last which the database has.
	Revision, Stored int64
	Changes          []raffle.Entry // the oldest of those between
}

// Look takes or renews the lease.
func (r *Raffle) Look(ctx context.Context, changes int) (RaffleLook, error) {
	result, err := r.sale.runGuarded(ctx, masterOnly, raffleScript, r.arguments(0, "look", changes)...)
	if err != nil {
		return RaffleLook{}, err
	}
	values, isList := result.Val().([]any)
	if !isList {
		return RaffleLook{}, verdictOf(result)
	}
	look := RaffleLook{
		Whole: number(values[0]) == 1, Kept: number(values[1]) == 1, Now: fromMillis(number(values[2])), Generation: number(values[3]),
		Seed: text(values[4]), Phase: sale.Phase(text(values[5])), Revision: number(values[6]), Stored: number(values[7]),
	}
	records, _ := values[8].([]any)
	for _, record := range records {
		entry, err := parseRaffleEntry(text(record))
		look.Whole, look.Changes = look.Whole && err == nil, append(look.Changes, entry)
	}
	return look, nil
}

func (r *Raffle) arguments(generation int64, step string, own ...any) []any {
	args := []any{r.sale.conn.Keys.Changes(), r.sale.id, r.worker, raffleLease.Milliseconds(), "", step}
	if generation != 0 {
		args[4] = generation
	}
	return append(args, own...)
}

func (r *Raffle) step(ctx context.Context, generation int64, name string, own ...any) error {
	return r.sale.change(ctx, masterOnly, raffleScript, r.arguments(generation, name, own...)...)
}

// Acknowledge lets the buyers be answered whose changes the database has, up to a revision.
func (r *Raffle) Acknowledge(ctx context.Context, generation, revision int64) error {
	return r.step(ctx, generation, "acknowledge", revision)
}

// Freeze keeps buyers away until Open.
func (r *Raffle) Freeze(ctx context.Context) error { return r.step(ctx, 0, "freeze") }

// EachEntry shows visit all entries that can be read, a page at a time, and some perhaps twice.
func (r *Raffle) EachEntry(ctx context.Context, pageSize int64, visit func([]raffle.Entry) error) error {
	for cursor, first := uint64(0), true; first || cursor != 0; first = false {
		scan, err := call(ctx, r.sale, masterOnly, func(ctx context.Context, to redis.Cmdable) *redis.ScanCmd {
			return to.HScan(ctx, r.sale.keys.Entries, cursor, "", pageSize)
		})
		if err != nil {
			return err
		}
		var pairs []string
		var entries []raffle.Entry
		for pairs, cursor = scan.Val(); len(pairs) >= 2; pairs = pairs[2:] {
			if entry, err := parseRaffleEntry(pairs[1]); err == nil {
				entries = append(entries, entry)
			}
		}
		if err := visit(entries); err != nil {
			return err
		}
	}
	return nil
}

// Begin empties the raffle for a new generation. Redis keeps the seed too, in case the database goes back to before it.
func (r *Raffle) Begin(ctx context.Context, generation int64, seed string) error {
	pads, err := r.sale.stock.padsIf(true)
	if err != nil {
		return err
	}
	return r.step(ctx, 0, "begin", generation, seed, pads)
}

// Fill adds entries from the database to a generation that has begun.
func (r *Raffle) Fill(ctx context.Context, generation int64, entries []raffle.Entry) error {
	key := r.sale.stock.erasureKey.Load()
	for page := range slices.Chunk(entries, 2*maxEntryBatch) {
		pairs := make([]any, 0, 2*len(page))
		for i := range page {
			alias := page[i].Buyer
			if !sale.IsAlias(alias) {
				alias = key.Alias(alias)
			}
			pairs = append(pairs, alias, entryRecord(&page[i]))
		}
		if err := r.step(ctx, generation, "fill", pairs...); err != nil {
			return err
		}
	}
	return nil
}

// Open lets buyers use a generation that is filled.
func (r *Raffle) Open(ctx context.Context, generation, revision, highestNumber int64, phase sale.Phase) error {
	return r.step(ctx, generation, "open", revision, highestNumber, string(phase))
}

// Publish gives gateways the draw, as raffle.Draw.Pack writes it.
func (r *Raffle) Publish(ctx context.Context, generation int64, packed []byte) error {
	return r.step(ctx, generation, "publish", packed)
}

// Show tells gateways the phase and the seed's hash, and lets anybody buy the released variants.
func (r *Raffle) Show(ctx context.Context, generation, epoch int64, phase sale.Phase, seedHash string, released []string) error {
	args := []any{epoch, string(phase), seedHash}
	for _, variant := range released {
		args = append(args, variant)
	}
	return r.step(ctx, generation, "show", args...)
}

// Renew keeps the lease during long work.
func (r *Raffle) Renew(ctx context.Context) error { return r.step(ctx, 0, "renew") }

// Resign lets another worker take over at once.
func (r *Raffle) Resign(ctx context.Context) error { return r.step(ctx, 0, "resign") }

// Award makes the orders of winners as purchase.lua makes any other, and tells what became of each.
func (r *Raffle) Award(status *sale.Status, winners []raffle.Entry) ([]Outcome, error) {
	now, purchases := r.sale.conn.Clock.Now(), make([]*Purchase, len(winners))
	for i, entry := range winners {
		id, _ := sale.ParseOrderID(entry.OrderID)
		round := status.Stocks[status.Terms.VariantIndex(entry.Variant)].Round
		grant := token.Grant{Variant: entry.Variant, Buyer: entry.Buyer, Epoch: status.Epoch, Round: round, ExpiresAt: now.Add(raffleLease)}
		purchases[i] = &Purchase{Claims: grant.Claims(id), Quantity: entry.Quantity, Began: now, ofWinner: true}
	}
	if _, err := r.sale.makeOrders(purchases); err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(purchases))
	for i, purchase := range purchases {
		outcomes[i] = purchase.Outcome
	}
	return outcomes, nil
}

// Draw reads what Publish has given. It is nil before the draw.
func (s *Sale) Draw(ctx context.Context) (packed []byte, _ error) {
	ctx, cancel := s.conn.Within(ctx)
	defer cancel()
	packed, err := s.conn.Client.Get(ctx, s.keys.Draw).Bytes()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	return packed, err
}
