package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"flashgate/admin/client"
	"flashgate/cli/node"
	"flashgate/gateway/explain"
	"flashgate/internal/config"
	"flashgate/internal/sale"
	"flashgate/rules"
)

func checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check -c FILE",
		Short: "Check a config file and summarise it, without using the network",
		Args:  cobra.NoArgs,
	}
	path := configFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		settings, err := config.Load(*path)
		if err != nil {
			return err
		}
		warnings, err := node.Check(settings)
		if err != nil {
			return fmt.Errorf("%s: %w", *path, err)
		}
		out := command.OutOrStdout()
		fmt.Fprintf(out, "%s is valid.\n\n", *path)
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		summariseSettings(table, settings)
		for i := range settings.Rooms {
			summariseRoom(table, &settings.Rooms[i], settings.Timezone)
		}
		for _, terms := range settings.Declared() {
			summariseSale(table, terms, settings.Timezone)
		}
		if err := table.Flush(); err != nil {
			return err
		}
		for _, warning := range warnings {
			fmt.Fprintf(out, "\nwarning: %s\n", warning)
		}
		return nil
	}
	return command
}

// summariseSettings names kinds and never prints the URL of a store, which can hold a password.
func summariseSettings(out io.Writer, c *config.Config) {
	scheme, store := "HTTP", "embedded"
	if c.Certificates != nil {
		scheme = "HTTPS"
	}
	if c.ProxyProtocol {
		scheme += ", PROXY protocol"
	}
	if c.Redis != nil {
		store = fmt.Sprintf("Redis (%s), prefix %s", c.Redis.Mode, c.Redis.Prefix)
	}
	fmt.Fprintf(out, "listen\t%s (%s)\n", c.Listen, scheme)
	if c.ListenHTTP != "" {
		fmt.Fprintf(out, "listen_http\t%s (redirects to HTTPS)\n", c.ListenHTTP)
	}
	if c.Certificates != nil && c.Certificates.ACME != nil {
		fmt.Fprintf(out, "acme\t%s, from %s\n", strings.Join(c.Certificates.ACME.Hosts, ", "), c.Certificates.ACME.Authority.Directory)
	}
	summariseShops(out, c)
	if c.Beside() {
		fmt.Fprintf(out, "shop\tnone: no request is passed on, and the shop's proxy asks %s/auth\n", c.PathPrefix)
	}
	fmt.Fprintf(out, "store\t%s\n", store)
	if c.Admin != nil {
		fmt.Fprintf(out, "admin\t%s\n", c.Admin.Listen)
	}
	if c.Selling() || c.Orders.Given {
		kind, _, _ := strings.Cut(c.Orders.Database, ":")
		if c.Orders.Webhook != nil {
			kind += ", and a webhook to the shop"
		}
		fmt.Fprintf(out, "database\t%s\n", kind)
	}
	if way := c.Buyer.Way(); way != "" {
		fmt.Fprintf(out, "buyer\t%s\n", way)
	}
	if c.Caches() {
		fmt.Fprintf(out, "cache\t%s, pages up to %s\n", humanize.IBytes(uint64(c.Cache.MaxSize)), humanize.IBytes(uint64(c.Cache.MaxPage)))
	}
	if len(c.Rules) == 0 {
		fmt.Fprintln(out, "rules\tnone")
	}
	for i := range c.Rules {
		fmt.Fprintf(out, "rule\t%s: %s\n", c.Rules[i].Name, ruleEffect(&c.Rules[i]))
	}
}

func summariseShops(out io.Writer, c *config.Config) {
	if len(c.Shops) == 0 {
		for _, address := range c.Shop {
			fmt.Fprintf(out, "shop\t%s\n", address)
		}
		return
	}
	for _, own := range c.EachShop() {
		fmt.Fprintf(out, "shop\t%s\n", explain.Shop(own))
	}
	if len(c.Shop) == 0 {
		fmt.Fprintln(out, "shop\tany other host gets 421")
	}
}

func ruleEffect(rule *rules.Rule) string {
	var parts []string
	if !rule.Rate.Off() {
		parts = append(parts, rule.Rate.String())
	}
	if rule.Concurrency > 0 {
		parts = append(parts, fmt.Sprintf("%d at once", rule.Concurrency))
	}
	effect := string(rule.Action)
	if rule.Action == rules.Limit {
		effect = fmt.Sprintf("%s by %v", strings.Join(parts, " and "), rule.Key)
	}
	switch {
	case rule.Action == rules.Room:
		effect += " " + rule.Room
	case rule.Room != "":
		effect = "room " + rule.Room + ", then " + effect
	}
	if rule.Shadow {
		effect += ", in shadow"
	}
	if rule.Cache != nil {
		if rule.Action != rules.Cache {
			effect += ", and cache"
		}
		effect += fmt.Sprintf(" for %s, stale for %s more", rules.FormatPeriod(rule.Cache.For), rules.FormatPeriod(rule.Cache.Stale))
	}
	if rule.Refusal.Redirect != "" {
		effect += ", redirecting to " + rule.Refusal.Redirect
	}
	if len(rule.Unless) > 0 {
		effect += ", with exemptions"
	}
	return effect
}

func summariseSale(out io.Writer, terms sale.Terms, zone *time.Location) {
	fmt.Fprintf(out, "\nsale %s: %s\n", terms.ID, terms.Title)
	fmt.Fprintf(out, "  price\t%s\n", priceOf(new(client.TermsOf(&terms))))
	if terms.Repeat != nil {
		summariseSchedule(out, &terms, zone)
	} else {
		fmt.Fprintf(out, "  starts\t%s\n", inBothZones(terms.StartsAt, zone))
		fmt.Fprintf(out, "  ends\t%s\n", inBothZones(terms.EndsAt, zone))
	}
	for _, variant := range terms.Variants {
		if terms.HasVariants() {
			fmt.Fprintf(out, "  stock\t%d of variant %s\n", variant.Stock, variant.ID)
		} else {
			fmt.Fprintf(out, "  stock\t%d\n", variant.Stock)
		}
	}
	fmt.Fprintf(out, "  rates\t%s per IP, %s per product\n", terms.Rates.PerIP, terms.Rates.PerProduct)
	if terms.PayWithin > 0 {
		fmt.Fprintf(out, "  payment\twithin %s\n", rules.FormatPeriod(terms.PayWithin))
	}
	for _, variant := range terms.Variants {
		if link := terms.CheckoutLink(&sale.Order{ID: "ORDER", Variant: variant.ID, Quantity: 1}); link != "" {
			fmt.Fprintf(out, "  checkout\t%s\n", link)
		}
	}
	describeFairness(new(client.TermsOf(&terms)), zone, func(label, line string) { fmt.Fprintf(out, "  %s\t%s\n", label, line) })
}

func inBothZones(moment time.Time, zone *time.Location) string {
	const layout = "2006-01-02 15:04:05.999"
	utc := moment.UTC().Format(layout) + " UTC"
	if zone == nil || zone == time.UTC {
		return utc
	}
	return fmt.Sprintf("%s %s (%s)", moment.In(zone).Format(layout), zone, utc)
}
