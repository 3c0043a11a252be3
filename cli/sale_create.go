package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"flashgate/admin/client"
	"flashgate/admin/draft"
	"flashgate/internal/reply"
)

// keyUsages describe the usual flags. The flag of any other key refers to the config file.
var keyUsages = map[string]string{
	"title":           "the `TEXT` that shoppers see",
	"price":           "the `AMOUNT` for one unit, such as 199.00",
	"currency":        "a three-letter `CODE`, such as EUR",
	"stock":           "`N` units, for a sale without variants",
	"per_buyer":       "`N` units at most for each buyer (default 1)",
	"per_household":   "`N` units at most for claims that share marks; needs --checkout-url",
	"starts_at":       "the start, a `TIME` such as \"2026-11-11 10:00\" or 2026-11-11T10:00:00+08:00",
	"ends_at":         "the end, a `TIME` as for --starts-at",
	"image":           "the product's picture, a path or `URL`",
	"url":             "the product's page, a path or `URL`",
	"sku":             "the shop's `CODE` for the product",
	"pay_within":      "the `PERIOD` after which an unpaid order expires, such as 10m",
	"checkout_url":    "the `URL` at which the shop takes a reservation",
	"listed":          "show the sale in the overview, as by default; --listed=false hides it",
	"room":            "put a waiting room in front of the sale, as any --room-… flag does; --room=false leaves a copy's out",
	"room.capacity":   "`N` buyers at most hold a pass at once",
	"raffle":          "draw the units among entries, as any --raffle-… flag does; --raffle=false leaves a copy's raffle out",
	"raffle.opens_at": "the `TIME` from which the raffle takes entries; it draws them at the start",
	"raffle.rate":     "the `RATE` at which winners get their orders (default 100/1s)",
	"tiers":           "the tiers, as a `JSON` list with the keys of the file",
	"repeat.every":    "the `DAYS` on which it repeats: day, or weekdays such as mon,wed,fri",
	"repeat.at":       "the `TIMES` of day at which it opens, such as 10:00,20:00",
	"repeat.for":      "the `PERIOD` for which each date is open, such as 2h",
	"repeat.until":    "the last `DAY` with a date",
}

func flagOf(key string) string { return strings.NewReplacer(".", "-", "_", "-").Replace(key) }

// keyFlag notes its key only when it is given, so that a copy keeps the rest.
type keyFlag struct {
	draft.Key
	into draft.Fields
}

func (f keyFlag) String() string { return f.into[f.Name] }

func (f keyFlag) Type() string {
	if f.Kind == draft.Switch {
		return "bool"
	}
	return "VALUE"
}

func (f keyFlag) Set(text string) error {
	earlier, repeated := f.into[f.Name]
	switch {
	case f.Kind == draft.Switch:
		on, err := strconv.ParseBool(text)
		if text = strconv.FormatBool(on); err != nil {
			return errors.New("write true or false")
		}
	case repeated && f.Kind == draft.List:
		text = earlier + ", " + text
	case repeated:
		return errors.New("the flag is given twice; keep one")
	}
	f.into[f.Name] = text
	return nil
}

func addCreate(group *adminGroup) {
	given := draft.Draft{Fields: draft.Fields{}}
	var variants []string
	var from string
	command := group.add("create ID --title TEXT --price AMOUNT ...", "Create a sale or a repeating one; an id that is taken is refused", func(ctx context.Context, c *adminCall) (err error) {
		if given.Variants, err = parseVariants(variants); err != nil {
			return err
		}
		return createSale(ctx, c, given, from)
	})
	command.Example = `  flashgate sale create sneaker --title "Limited sneaker" --price 199.00 --currency EUR \
    --starts-at "2026-11-11 10:00" --ends-at "2026-11-11 12:00" --variant 42=70 --variant 43=30,sku=SNK-43
  flashgate sale create lunch --from sneaker --repeat-every day --repeat-at 12:00 --repeat-for 1h`
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&from, "from", "", "copy the sale with this `ID`; other flags change the copy, and an empty one removes a key")
	flags.StringArrayVar(&variants, "variant", nil, "a variant as `ID=STOCK`, which ,title=… ,sku=… ,price=… or ,checkout_url=… may follow; give it once for each")
	for _, key := range draft.Keys {
		addKeyFlag(flags, keyFlag{key, given.Fields})
	}
}

func addKeyFlag(flags *pflag.FlagSet, value keyFlag) {
	flag := flags.VarPF(value, flagOf(value.Name), "", cmp.Or(keyUsages[value.Name], "as "+value.Name+" in the file"))
	if value.Kind == draft.Switch {
		flag.NoOptDefVal = "true"
	}
}

// variantKey starts a part of --variant. Any other comma belongs to a value.
var variantKey = regexp.MustCompile(`(?:^|, *)([\w-]+)=`)

func parseVariants(flags []string) (variants []draft.Fields, _ error) {
	for _, flag := range flags {
		parts := variantKey.FindAllStringSubmatchIndex(flag, -1)
		if len(parts) == 0 || parts[0][0] != 0 {
			return nil, fmt.Errorf("--variant is %q; write an id of letters, digits, - and _, then = and its stock, as in --variant 42=70", flag)
		}
		variant := draft.Fields{}
		for i, part := range parts {
			name, value := flag[part[2]:part[3]], flag[part[1]:]
			if i+1 < len(parts) {
				value = flag[part[1]:parts[i+1][0]]
			}
			key := strings.ReplaceAll(name, "-", "_")
			switch _, repeated := variant[key]; {
			case i == 0 && name != "id":
				variant["id"], variant["stock"] = name, value
			case repeated || !slices.ContainsFunc(draft.VariantKeys, func(known draft.Key) bool { return known.Name == key }):
				return nil, fmt.Errorf("--variant %q has %s, which is unknown or repeated; after ID=STOCK it takes title, sku, price and checkout_url", flag, name)
			default:
				variant[key] = value
			}
		}
		variants = append(variants, variant)
	}
	return variants, nil
}

func createSale(ctx context.Context, c *adminCall, given draft.Draft, from string) error {
	original, err := copyOf(ctx, c, from)
	if err != nil {
		return err
	}
	if given.Fields["stock"] != "" && given.Variants == nil {
		given.Variants = []draft.Fields{}
	}
	if given.Fields["price"] != "" {
		// Otherwise the copy would go on selling at the original's prices.
		for _, variant := range original.Variants {
			delete(variant, "price")
		}
	}
	if key, section := given.Fields.Contradicted(); key != "" {
		return fmt.Errorf("--%s cannot go together with --%s=false; keep one of them", flagOf(key), section)
	}
	for _, key := range draft.Keys {
		if err := key.Check(given.Fields[key.Name]); err != nil {
			return fmt.Errorf("--%s is %.60q, %w", flagOf(key.Name), given.Fields[key.Name], err)
		}
	}
	terms := given.Over(original)
	created, err := c.Create(ctx, c.args[0], terms.JSON())
	if refused, ok := errors.AsType[*client.Mistakes[client.Mistake]](err); ok {
		for _, mistake := range refused.List {
			fmt.Fprintln(c.errOut, printable(inFlags(mistake, terms)))
		}
		return errReported
	}
	return show(c, created, err, c.describeCreated)
}

// copyOf leaves out times that have passed, with which the copy would put its stock on sale, or take entries, at once.
func copyOf(ctx context.Context, c *adminCall, id string) (draft.Draft, error) {
	if id == "" {
		return draft.Draft{}, nil
	}
	found, err := c.Sale(ctx, id)
	if client.Refused(err, reply.UnknownSale) {
		return copyOfSeries(ctx, c, id)
	} else if err != nil {
		return draft.Draft{}, err
	}
	original := draft.Of(found.Terms)
	if !found.Now.Before(found.Terms.StartsAt) {
		delete(original.Fields, "starts_at")
		delete(original.Fields, "ends_at")
	}
	if raffle := found.Terms.Raffle; raffle != nil && !found.Now.Before(raffle.OpensAt) {
		delete(original.Fields, draft.RaffleOpensAt)
	}
	return original, nil
}

func copyOfSeries(ctx context.Context, c *adminCall, id string) (draft.Draft, error) {
	all, err := c.Series(ctx)
	for _, series := range all.Series {
		if series.ID == id {
			return draft.Of(series.Terms), nil
		}
	}
	return draft.Draft{}, cmp.Or(err, fmt.Errorf("--from is %q, but no sale has that id; `flashgate sale list` shows the ids", id))
}

var (
	variantField = regexp.MustCompile(`variants\[(\d+)\]\.`)
	keyExample   = regexp.MustCompile("`(\\w+): [\"\\[]*(.*?)[\"\\]]*`")
)

// inFlags names flags where a mistake names keys of the file.
func inFlags(mistake client.Mistake, terms draft.Draft) string {
	if variantField.MatchString(mistake.Field) {
		return keyExample.ReplaceAllString(variantField.ReplaceAllStringFunc(mistake.Message, func(name string) string {
			index, _ := strconv.Atoi(variantField.FindStringSubmatch(name)[1])
			return "--variant " + terms.Variants[index]["id"] + ": "
		}), "$1=$2")
	}
	key, _, _ := strings.Cut(mistake.Field, "[")
	rest, isNamed := strings.CutPrefix(mistake.Message, mistake.Field+" ")
	switch {
	case key == "stock" && !isNamed:
		return "--stock or --variant is missing; add one, as in --stock 100"
	case key == "variants" && terms.Fields["stock"] != "":
		return "--variant cannot go together with --stock; keep one of them"
	case key == "raffle" && terms.Fields["room"] == "true":
		return "a sale has a room or a raffle, and not both; add --room=false or --raffle=false"
	case key == "tiers":
		return "--tiers: " + mistake.Message
	case key == "id" || !isNamed:
		return mistake.Message
	case key == "repeat":
		return "a repeating sale " + rest
	}
	section := key[:strings.LastIndex(key, ".")+1]
	rest = keyExample.ReplaceAllStringFunc(rest, func(example string) string {
		parts := keyExample.FindStringSubmatch(example)
		return fmt.Sprintf("--%s %q", flagOf(section+parts[1]), strings.ReplaceAll(parts[2], `"`, ""))
	})
	return "--" + flagOf(strings.Replace(key, "variants", "variant", 1)) + " " + strings.ReplaceAll(rest, "starts_at", "--starts-at")
}

func (c *adminCall) describeCreated(view json.RawMessage) {
	var series client.Series
	var single client.Sale
	if json.Unmarshal(view, &series) == nil && series.Terms.Repeat != nil {
		fmt.Fprintf(c.out, "Repeating sale %s is created, with %d dates so far.\n", series.ID, len(series.Dates))
	} else if json.Unmarshal(view, &single) == nil {
		fmt.Fprintf(c.out, "Sale %s is created: %s, %d units, from %s to %s.\n", single.ID, stateOf(&single), single.Total,
			inZone(single.Terms.StartsAt, c.zone), inZone(single.Terms.EndsAt, c.zone))
	}
}
