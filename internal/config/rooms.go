package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"flashgate/internal/sale"
	"flashgate/room"
	"flashgate/rules"
)

var (
	roomKeys = []string{"id", "title", "capacity", "rate", "idle", "stay", "grace", "starts_at", "draw_at", "ends_at",
		"one_place_per", "rate_per_ip", "draw_per_ip", "challenge", "leave", "stock", "on_outage", "shop", "page", "tiers"}
	saleRoomKeys = []string{"capacity", "rate", "stay", "grace", "one_place_per", "rate_per_ip", "draw_per_ip", "challenge", "on_outage"}
)

// readRooms takes the ids of the file's sales, which no room may have. c has its shops and its buyer.
func readRooms(v *value, ids uniqueIDs, zone zoneSetting, hasBuyer bool, c *Config) (rooms []room.Settings) {
	for _, item := range v.list() {
		s := item.section(roomKeys...)
		s.need("capacity", "200")
		byBuyer := s.get("one_place_per").choice("browser", "buyer") == "buyer"
		settings := room.Settings{
			ID:             ids.read(s.need("id", "drop")),
			Title:          s.get("title").label(),
			Terms:          readRoomTerms(s, "30m", byBuyer && !c.Buyer.Guest),
			StartsAt:       s.get("starts_at").moment(zone),
			DrawAt:         s.get("draw_at").moment(zone),
			EndsAt:         s.get("ends_at").moment(zone),
			ByBuyer:        byBuyer,
			Shop:           c.readRoomOwner(s, byBuyer),
			Tiers:          readTiers(s.get("tiers"), zone, c.Buyer),
			Idle:           s.get("idle").period("5m", "1s", "24h"),
			Leave:          readLeave(s.get("leave"), hasBuyer),
			Stock:          readShopStock(s.get("stock")),
			AllowsOnOutage: s.get("on_outage").choice("hold", "allow") == "allow",
		}
		if settings.ByBuyer && !hasBuyer {
			s.get("one_place_per").failf("is buyer, but the file does not say how to tell buyers apart; add a buyer section")
		}
		if len(settings.Tiers) > 0 && !byBuyer && !s.get("one_place_per").failed {
			s.get("tiers").failf("go by the buyer, but the room gives a place to each browser; add `one_place_per: buyer`")
		}
		checkRoomTimes(s, &settings)
		readRoomPage(s.get("page"), settings.ID)
		rooms = append(rooms, settings)
	}
	if len(rooms) > room.MaxRooms {
		v.failf("lists more than %d rooms; remove those that have ended", room.MaxRooms)
	}
	return rooms
}

func readLeave(v *value, hasBuyer bool) *rules.Match {
	if !v.usable() {
		return nil
	}
	if v.node.Kind != yaml.MappingNode || len(v.node.Content) == 0 {
		v.failf("must be one match that says which requests end a pass, as in `leave: {path: /checkout/done/**}`")
	}
	return new((&sourceReader{hasBuyer: hasBuyer}).readMatch(v))
}

func checkRoomTimes(s section, settings *room.Settings) {
	starts, draw, ends := s.get("starts_at"), s.get("draw_at"), s.get("ends_at")
	switch {
	case starts.usable() && draw.usable() && !settings.DrawAt.After(settings.StartsAt):
		draw.failf("is not after starts_at, so nobody could join the draw; start the room earlier")
	case draw.usable() && ends.usable() && !settings.EndsAt.After(settings.DrawAt):
		ends.failf("is not after draw_at; end the room later than its draw")
	case starts.usable() && ends.usable() && !settings.EndsAt.After(settings.StartsAt):
		ends.failf("is not after starts_at; end the room later than it starts")
	}
}

// readSaleRoom takes a section, or true for one with all defaults.
func readSaleRoom(v *value, hasGuests bool) *room.Terms {
	if !v.usable() {
		return nil
	}
	if v.node.Kind == yaml.ScalarNode {
		if !v.boolean(false) {
			return nil
		}
		v = &value{r: v.r, name: v.name, line: v.line}
	}
	s := v.sectionWithout(saleRoomKeys, roomKeys)
	s.useless("in a sale's room, which has the sale's id, title and times", "id", "title", "starts_at", "draw_at", "ends_at")
	s.useless("in a sale's room, where a pass ends with its order or after stay", "idle", "leave")
	s.useless("in a sale's room, which knows the sale's own stock", "stock")
	s.useless("in a sale's room, which belongs to the shop that buyer names", "shop")
	s.useless("in a sale's room, whose line is shown on the sale's own page", "page")
	s.useless("in a sale's room, which goes by the tiers of the sale itself", "tiers")
	if s.get("one_place_per").choice("buyer", "browser") != "buyer" {
		s.get("one_place_per").failf("is always buyer in a sale's room; remove it")
	}
	if s.get("on_outage").choice("hold", "allow") != "hold" {
		s.get("on_outage").failf("is always hold in a sale's room, since nothing is sold while Redis is away; remove it")
	}
	terms := readRoomTerms(s, "2m", !hasGuests)
	if terms.Stay == 0 {
		s.get("stay").failf("is off, so a pass could keep its units for ever; give it a length, such as 2m")
	}
	return &terms
}

func readRoomTerms(s section, defaultStay string, signedIn bool) room.Terms {
	ratePerIP, drawPerIP := room.AddressDefaults(signedIn)
	terms := room.Terms{
		Capacity:  s.get("capacity").whole(0, 1, room.MaxCapacity),
		Rate:      s.get("rate").rate(rules.Rate{}),
		Grace:     s.get("grace").period("90s", "1s", "1h"),
		RatePerIP: s.get("rate_per_ip").rate(ratePerIP),
		Challenge: readChallenge(s.get("challenge")),
	}
	if stay := s.get("stay"); !stay.isOff() {
		terms.Stay = stay.period(defaultStay, "1s", "24h")
	}
	if perIP := s.get("draw_per_ip"); !perIP.isOff() {
		terms.DrawPerIP = perIP.whole(drawPerIP, 1, room.MaxPlaces)
	}
	return terms
}

func (v *value) isOff() bool { return strings.EqualFold(v.text(""), "off") }

func readChallenge(v *value) room.Challenge {
	if !v.given() {
		return room.Challenge{}
	}
	s := v.section("provider", "site_key", "secret", "verify_url", "script_url")
	provider := room.Provider(s.need("provider", "turnstile").choice("turnstile", "hcaptcha", "recaptcha"))
	verify, script := provider.URLs()
	address := func(key, own string) string {
		s.get(key).webURL(own)
		return s.get(key).text(own)
	}
	return room.Challenge{
		Provider:  provider,
		SiteKey:   s.need("site_key", `"0x4AAAAAAA…"`).label(),
		Secret:    s.need("secret", `"${TURNSTILE_SECRET}"`).label(),
		VerifyURL: address("verify_url", verify),
		ScriptURL: address("script_url", script),
	}
}

func readShopStock(v *value) room.Stock {
	s := v.section("path", "field", "sold_out")
	return room.Stock{
		Path:    s.need("path", "/api/products/10").matching("", lookupPath, "a path on the shop, such as /api/products/10"),
		Field:   s.need("field", "stock").text(""),
		SoldOut: s.get("sold_out").text(""),
	}
}

// readRuleRoom reads the room that a rule names.
func readRuleRoom(v *value, rooms []room.Settings) string {
	id, ok := v.scalar()
	ids := make([]string, len(rooms))
	for i := range rooms {
		ids[i] = rooms[i].ID
	}
	switch {
	case !ok || slices.Contains(ids, id):
	case Nearest(id, ids) != "":
		v.failf("is %s; did you mean %s?", v.quoted(), Nearest(id, ids))
	default:
		v.failf("is %s, which rooms does not list; add it there, as in `rooms: [{id: drop, capacity: 200}]`. A sale's room needs no rule", v.quoted())
	}
	return id
}

// Room finds one of the file's rooms in front of the shop.
func (c *Config) Room(id string) *room.Settings {
	if place := slices.IndexFunc(c.Rooms, func(settings room.Settings) bool { return settings.ID == id }); place >= 0 {
		return &c.Rooms[place]
	}
	return nil
}

// SaleRoom is the room of a stored sale, or nil. As with its rates, the file's keys win over the stored ones.
func (c *Config) SaleRoom(stored *sale.Terms) *room.Settings {
	if stored.Room == nil {
		return nil
	}
	terms := stored.Room
	if place := slices.IndexFunc(c.Sales, func(declared sale.Terms) bool { return declared.ID == stored.ID }); place >= 0 {
		terms = cmp.Or(c.Sales[place].Room, terms)
	}
	return &room.Settings{ID: stored.ID, Title: stored.Title, Terms: *terms, OfSale: true, DrawAt: stored.StartsAt, ByBuyer: true}
}

// CheckDraws refuses a next file that moves a draw which has been held.
func (c *Config) CheckDraws(next *Config, now time.Time) error {
	for _, running := range c.Rooms {
		changed := next.Room(running.ID)
		if changed == nil || running.DrawAt.IsZero() || now.Before(running.DrawAt) || changed.DrawAt.Equal(running.DrawAt) {
			continue
		}
		return fmt.Errorf("room %s held its draw at %s, so its draw_at cannot change; for another draw, give the room a new id",
			running.ID, running.DrawAt.Format(time.RFC3339))
	}
	return nil
}
