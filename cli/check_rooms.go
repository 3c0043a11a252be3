package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"flashgate/room"
	"flashgate/rules"
)

// summariseRoom uses the file's own keys, so that a default which surprises can be looked up.
func summariseRoom(out io.Writer, settings *room.Settings, zone *time.Location) {
	fmt.Fprintf(out, "\n%s\n", strings.TrimSuffix("room "+settings.ID+": "+settings.Title, ": "))
	stay, drawPerIP, holder, onOutage := "off", "off", "browser", "hold"
	if settings.Stay > 0 {
		stay = rules.FormatPeriod(settings.Stay)
	}
	if settings.DrawPerIP > 0 {
		drawPerIP = digits(settings.DrawPerIP)
	}
	if settings.ByBuyer {
		holder = "buyer"
	}
	if settings.AllowsOnOutage {
		onOutage = "allow"
	}
	fmt.Fprintf(out, "  passes\tcapacity %d, rate %s, idle %s, stay %s\n", settings.Capacity, settings.Rate, rules.FormatPeriod(settings.Idle), stay)
	fmt.Fprintf(out, "  places\tone per %s, grace %s, rate_per_ip %s, draw_per_ip %s\n", holder, rules.FormatPeriod(settings.Grace), settings.RatePerIP, drawPerIP)
	describeTierList(settings.Tiers, func(label, line string) { fmt.Fprintf(out, "  %s\t%s\n", label, line) })
	if settings.Shop != "" {
		fmt.Fprintf(out, "  shop\t%s\n", settings.Shop)
	}
	moment := func(label string, at time.Time) {
		if !at.IsZero() {
			fmt.Fprintf(out, "  %s\t%s\n", label, inBothZones(at, zone))
		}
	}
	moment("starts", settings.StartsAt)
	moment("draw", settings.DrawAt)
	moment("ends", settings.EndsAt)
	if settings.Challenge.Given() {
		fmt.Fprintf(out, "  challenge\t%s\n", settings.Challenge.Provider)
	}
	if settings.Leave != nil {
		fmt.Fprintf(out, "  leave\t%s\n", pathsOf(settings.Leave))
	}
	if stock := settings.Stock; stock.SoldOut != "" {
		fmt.Fprintf(out, "  stock\tsold out when %s is %s at %s\n", stock.Field, stock.SoldOut, stock.Path)
	} else if stock.Path != "" {
		fmt.Fprintf(out, "  stock\tthe number %s at %s\n", stock.Field, stock.Path)
	}
	fmt.Fprintf(out, "  on outage\t%s\n", onOutage)
}

func pathsOf(match *rules.Match) string {
	text := "on any path"
	if len(match.Paths) > 0 {
		text = fmt.Sprintf("on %v", match.Paths)
	}
	if len(match.Methods)+len(match.Hosts)+len(match.IPs)+len(match.Where) > 0 {
		text += ", with conditions"
	}
	return text
}
