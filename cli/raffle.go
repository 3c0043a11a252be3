package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"flashgate/internal/raffle"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// winnersShown bounds the numbers that are printed for a person.
const winnersShown = 50

// verdict is what redoing a draw has shown.
type verdict struct {
	SaleID   string `json:"sale_id"`
	SeedHash string `json:"seed_hash"`
	// Order has all entries as they are drawn, and Winners those that the stock at the draw is enough for.
	Order   []uint32      `json:"order"`
	Winners []int64       `json:"winners"`
	Entry   *entryVerdict `json:"entry,omitempty"`
}

type entryVerdict struct {
	raffle.Wish
	Number   int64 `json:"number"`
	Position int   `json:"position"`
	Wins     bool  `json:"wins"`
	// Ahead counts the entries that wait for the same variant before one that does not win.
	Ahead int `json:"ahead"`
}

func raffleCommand() *cobra.Command {
	verify := &cobra.Command{
		Use:   "verify URL|FILE",
		Short: "Redo a raffle's published draw, and find an entry in it; needs no config file",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("usage: flashgate raffle verify https://SHOP/_flash/sales/ID/raffle --entry NUMBER --seed-hash HASH")
			}
			return nil
		},
	}
	number := wholeFlag(verify, "entry", whole{least: 1, most: sale.MaxEntries}, "the number of your entry")
	seedHash := verify.Flags().String("seed-hash", "", "the `HASH` that was published before the draw")
	asJSON := verify.Flags().Bool("json", false, "print JSON, with the whole order")
	verify.RunE = func(command *cobra.Command, args []string) error {
		found, err := redoDraw(command.Context(), args[0], strings.ToLower(strings.TrimSpace(*seedHash)), *number)
		if err != nil {
			return err
		} else if *asJSON {
			return writeJSON(command.OutOrStdout(), found, "")
		}
		found.describe(command.OutOrStdout(), *seedHash != "")
		return nil
	}
	group := commandGroup("raffle", "Check a raffle's draw")
	group.AddCommand(verify)
	return group
}

func redoDraw(ctx context.Context, source, seedHash string, number int64) (verdict, error) {
	text, err := readDraw(ctx, source)
	if err != nil {
		return verdict{}, err
	}
	draw, err := raffle.ParseDraw(text)
	if err != nil {
		return verdict{}, fmt.Errorf("the draw does not hold: %s", printable(err.Error()))
	} else if seedHash != "" && seedHash != draw.SeedHash {
		return verdict{}, fmt.Errorf("the draw does not hold: its seed has the hash %s, not the one that you give", draw.SeedHash)
	}
	found := verdict{SaleID: draw.SaleID, SeedHash: draw.SeedHash, Order: draw.Order(), Winners: []int64{}}
	found.Winners = append(found.Winners, draw.List(nil).Next(draw.Stock, len(draw.Entries))...)
	if number == 0 {
		return found, nil
	}
	wish, stands := draw.WishOf(number)
	if !stands {
		return verdict{}, fmt.Errorf("the draw has no entry %d: it was withdrawn, never made, or left out", number)
	}
	found.Entry = &entryVerdict{Wish: wish, Number: number, Position: 1 + slices.Index(found.Order, uint32(number)), Wins: slices.Contains(found.Winners, number)}
	winners := slices.Sorted(slices.Values(found.Winners))
	for _, other := range found.Order[:found.Entry.Position-1] {
		its, _ := draw.WishOf(int64(other))
		if _, won := slices.BinarySearch(winners, int64(other)); !won && !found.Entry.Wins && its.Variant == wish.Variant {
			found.Entry.Ahead++
		}
	}
	return found, nil
}

func readDraw(ctx context.Context, source string) ([]byte, error) {
	if !strings.Contains(source, "://") {
		return os.ReadFile(source)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: 5 * time.Minute}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, raffle.MaxDrawSize))
	if problem, refused := reply.Parse(text); refused {
		return nil, errors.New(printable(problem.Detail))
	} else if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered with HTTP %d; a draw's address ends in /sales/ID/raffle", source, response.StatusCode)
	}
	return text, err
}

func (v *verdict) describe(out io.Writer, hashGiven bool) {
	if hashGiven {
		fmt.Fprintf(out, "The seed of raffle %s has the hash that you give.\n", printable(v.SaleID))
	} else {
		fmt.Fprintf(out, "The seed of raffle %s has the hash %s.\nCompare that with the one that was published before the draw, or name that with --seed-hash.\n",
			printable(v.SaleID), v.SeedHash)
	}
	fmt.Fprintf(out, "Entries: %d. Winners at the draw: %d.\n", len(v.Order), len(v.Winners))
	if e := v.Entry; e != nil {
		fmt.Fprintf(out, "Entry %d: quantity %d, ", e.Number, e.Quantity)
		if e.Variant != "" {
			fmt.Fprintf(out, "variant %s, ", printable(e.Variant))
		}
		if fmt.Fprintf(out, "chances %s. Its position in the draw is %d. ", e.Chances, e.Position); e.Wins {
			fmt.Fprintln(out, "It wins.")
		} else {
			fmt.Fprintf(out, "It is waitlisted, with %d ahead of it.\n", e.Ahead)
		}
	} else if len(v.Winners) > 0 {
		fmt.Fprintf(out, "The first to win: %s\n", strings.Trim(fmt.Sprint(v.Winners[:min(len(v.Winners), winnersShown)]), "[]"))
	}
}
