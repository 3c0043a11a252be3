package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"flashgate/admin/client"
	"flashgate/backend/control"
	"flashgate/internal/sale"
)

func (c *adminCall) describeSales(list saleList) {
	if len(list.Series) > 0 {
		c.describeSeries(list.Series)
		fmt.Fprintln(c.out)
	}
	if len(list.Sales) == 0 {
		fmt.Fprintln(c.out, "There are no sales.")
		return
	}
	var rows table
	rows.add("ID", "STATE", "LEFT", "TOTAL", "BACKLOG", "PARKED", "STARTS", "ENDS", "TITLE")
	unread := false
	for _, s := range list.Sales {
		rows.add(s.ID, stateOf(&s), digits(s.Remaining), digits(s.Total), backlogOf(&s), digits(s.Parked),
			inZone(s.Terms.StartsAt, c.zone), inZone(s.Terms.EndsAt, c.zone), s.Terms.Title)
		unread = unread || s.RedisError != ""
	}
	rows.write(c.out)
	if unread {
		fmt.Fprintln(c.out, "\nWhere the backlog is unknown, Redis could not be read and the figures are the database's. `flashgate sale show ID` says why.")
	}
}

func waitingEventsOf(s *client.Sale) string {
	if s.OldestEventAt == nil {
		return "no event waits"
	}
	return fmt.Sprintf("%s waiting, the oldest for %s", digits(s.WaitingEvents), max(0, s.Now.Sub(*s.OldestEventAt)).Round(time.Second))
}

// stateOf does not call a sale open on the database's word alone.
func stateOf(s *client.Sale) string {
	if s.RedisError != "" && s.StoppedReason == "" {
		return "unknown"
	}
	return string(s.State)
}

func backlogOf(s *client.Sale) string {
	if s.Backlog == nil {
		return "unknown"
	}
	return digits(*s.Backlog)
}

func (c *adminCall) describeSale(s client.Sale) {
	terms := &s.Terms
	var facts table
	facts.add("sale", s.ID+": "+terms.Title)
	facts.add("state", stateOf(&s))
	if s.Series != "" {
		facts.add("date of", s.Series)
	}
	if s.Owner != "" {
		facts.add("run by", "the shop with the token "+s.Owner)
	}
	facts.add("price", priceOf(terms))
	facts.add("starts", inBothZones(terms.StartsAt, c.zone))
	facts.add("ends", inBothZones(terms.EndsAt, c.zone))
	facts.add("rates", fmt.Sprintf("%s per IP, %s per product", terms.RatePerIP, terms.RatePerProduct))
	if terms.PayWithin != "" {
		facts.add("payment", "within "+terms.PayWithin)
	}
	describeFairness(terms, c.zone, func(label, line string) { facts.add(label, line) })
	if status := s.RaffleStatus; status != nil {
		facts.add("entries", entriesOf(status))
		if status.SeedHash != nil {
			facts.add("seed hash", *status.SeedHash)
		}
	}
	facts.add("stock", fmt.Sprintf("%d of %d left", s.Remaining, s.Total))
	for _, variantStock := range s.Variants {
		if variantStock.ID != "" {
			facts.add("", fmt.Sprintf("%d of %d left of variant %s", variantStock.Remaining, variantStock.Total, variantStock.ID))
		}
	}
	var counts []string
	for _, state := range sale.OrderStates {
		counts = append(counts, fmt.Sprintf("%d %s", s.Orders[state], state))
	}
	facts.add("orders", strings.Join(counts, ", "))
	facts.add("backlog", backlogOf(&s))
	facts.add("for the shop", waitingEventsOf(&s))
	facts.add("parked", digits(s.Parked))
	if last := s.Recovery; last != nil {
		facts.add("recovered", fmt.Sprintf("%s, because %s. Orders brought back: %d", inZone(last.EndedAt, c.zone), last.Reason, last.Salvaged))
	}
	facts.write(c.out)
	c.advise(&s)
}

// describeFairness gives the lines for a sale's room, raffle and tiers. Only the first of each has a label.
func describeFairness(terms *client.Terms, zone *time.Location, add func(label, line string)) {
	label := "room"
	for _, line := range saleRoomLines(terms.Room) {
		add(label, line)
		label = ""
	}
	if raffle := terms.Raffle; raffle != nil {
		add("raffle", "entries from "+inBothZones(raffle.OpensAt, zone))
		add("", "drawn at the start; orders for winners at rate "+raffle.Rate)
	}
	describeTierList(terms.Tiers, add)
}

func entriesOf(status *client.RaffleStatus) string {
	entries := fmt.Sprintf("%d, and the raffle is %s", status.Entries, status.State)
	if status.Seed == nil {
		return entries
	}
	return fmt.Sprintf("%s: %d won, %d waiting, %d lost", entries, status.Won, status.Waiting, status.Lost)
}

// priceOf names each variant's price, if they differ.
func priceOf(terms *client.Terms) string {
	price := terms.Price
	var each []string
	for i, variant := range terms.Variants {
		own := cmp.Or(variant.Price, terms.Price)
		if each = append(each, own+" for "+variant.ID); i == 0 {
			price = own
		} else if own != price {
			price = ""
		}
	}
	limits := fmt.Sprintf("at most %d per buyer", terms.PerBuyer)
	if terms.PerHousehold > 0 {
		limits += fmt.Sprintf(" and %d per household", terms.PerHousehold)
	}
	if price == "" {
		return fmt.Sprintf("in %s, %s; %s", terms.Currency, strings.Join(each, ", "), limits)
	}
	return fmt.Sprintf("%s %s, %s", price, terms.Currency, limits)
}

// saleRoomLines describes a sale's room, which may be nil.
func saleRoomLines(terms *client.RoomTerms) []string {
	if terms == nil {
		return nil
	}
	capacity := "as many passes as the stock allows"
	if terms.Capacity > 0 {
		capacity = fmt.Sprintf("capacity %d", terms.Capacity)
	}
	lines := []string{
		fmt.Sprintf("draw at the start, %s, rate %s, stay %s, grace %s", capacity, terms.Rate, terms.Stay, terms.Grace),
		fmt.Sprintf("rate_per_ip %s, draw_per_ip %s", terms.RatePerIP, terms.DrawPerIP),
	}
	if terms.Challenge.Given() {
		lines[1] += ", challenge by " + string(terms.Challenge.Provider)
	}
	return lines
}

// advise names whatever waits for the operator.
func (c *adminCall) advise(s *client.Sale) {
	switch {
	case s.State == client.Recovering:
		fmt.Fprintf(c.out, "\nThe sale is being recovered, and goes on by itself: %s.\n", printable(s.StoppedReason))
	case s.StoppedReason != "":
		fmt.Fprintf(c.out, "\nThe sale is stopped: %s. To recover it, run `flashgate sale recover %s`.\n", printable(s.StoppedReason), s.ID)
	case s.RedisError != "":
		fmt.Fprintf(c.out, "\nRedis could not be read, so the figures are the database's and may be behind: %s.\n", printable(s.RedisError))
	}
	if s.RaffleStatus != nil && s.RaffleStatus.State == sale.RaffleDrawing && s.Now.After(s.Terms.EndsAt) {
		fmt.Fprintf(c.out, "\nThe sale has ended before all winners had their orders. To serve them, run `flashgate sale extend %s --ends-at TIME`. "+
			"To call the raffle off, pause it.\n", s.ID)
	}
	if s.Overbooked > 0 {
		fmt.Fprintf(c.out, "\nOrders that turned up when their units were gone, and are failed: %d. See `flashgate orders list %s --state failed`.\n", s.Overbooked, s.ID)
	}
	if s.OldClaims > 0 {
		fmt.Fprintf(c.out, "\nClaims that the shop has left open for over an hour: %d. See `flashgate orders list %s --state claimed`.\n", s.OldClaims, s.ID)
	}
	if s.Parked > 0 {
		fmt.Fprintf(c.out, "\nParked orders wait for you: `flashgate orders list %s --state parked`, then `flashgate orders retry %[1]s --all`.\n", s.ID)
	}
	if s.Unreadable > 0 {
		fmt.Fprintf(c.out, "\nStream entries set aside as unreadable: %d. Their orders, if any, are stored from their records.\n", s.Unreadable)
	}
}

func describeAudit(out io.Writer, audit *control.Audit) {
	var rows table
	rows.add("VARIANT", "STORE", "TOTAL", "LEFT", "IN LIVE ORDERS")
	for _, variant := range audit.Variants {
		add := func(store string, b *control.Balance) {
			if b != nil {
				rows.add(cmp.Or(variant.ID, "-"), store, digits(b.Total), digits(b.Remaining), digits(b.Live))
			}
		}
		add("Redis", variant.Redis)
		add("database", &variant.Database)
	}
	rows.write(out)
	fmt.Fprintln(out)
	if audit.InFlight > 0 {
		fmt.Fprintf(out, "Orders on their way to the database: %d.\n", audit.InFlight)
	}
	for _, note := range audit.Notes {
		fmt.Fprintln(out, printable(note))
	}
	for _, mismatch := range audit.Mismatches {
		fmt.Fprintln(out, "mismatch:", printable(mismatch))
	}
	if audit.OK {
		fmt.Fprintf(out, "Sale %s passes the audit.\n", audit.SaleID)
	} else {
		fmt.Fprintf(out, "Sale %s fails the audit.\n", audit.SaleID)
	}
}
