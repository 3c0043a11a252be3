package main

import (
	"net/http"
	"strconv"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// takeTieredPlaces has the same buyers take places in two sales' rooms, of which one has tiers. A third of them fit each of
// its two tiers. As the card does, each has asked who it is before, so that a place's cost has no check of a signature in it.
func takeTieredPlaces(l *lab) {
	shop, perRound := l.startShop(), 20_000/l.shrink
	places, terms := perRound*l.rounds, roomTerms{DrawAt: distantDraw()}
	with := l.openSaleRoom(settings{Shop: shop, Stock: saleUnits, ByJWT: true, Tiers: true}, terms, places)
	without := l.openSaleRoom(settings{Shop: shop, Stock: saleUnits, ByJWT: true}, terms, places)
	with.name, without.name = "a room with tiers", "a room without"
	with.signIns = l.signIn(places)
	without.signIns = with.signIns
	rooms := map[*server]*waitingRoom{with.server: with, without.server: without}

	sides := l.alternate(l.rounds, func(s *server, round int) sample {
		l.drive(s, round*perRound, perRound, rooms[s].askWhoBuys)
		taking, _ := rooms[s].join(round*perRound, perRound)
		return taking
	}, with.server, without.server)
	with.awaitPresent(places)
	without.awaitPresent(places)
	l.compareCost("CPU for a place with tiers, against one without", tiersTarget, sides[0], sides[1])
}

// signIn gives each visitor the field with a JWT, which has the claims of the plugins.
func (l *lab) signIn(visitors int) []string {
	fields, now := make([]string, visitors), time.Now()
	for visitor := range fields {
		claims := jwt.MapClaims{
			"sub": "buyer-" + strconv.Itoa(visitor), "exp": now.Add(24 * time.Hour).Unix(), "roles": []string{"customer"},
			"orders": []int{5, 0, 1}[visitor%3], "created_at": now.AddDate(0, 0, -[]int{400, 1, 30}[visitor%3]).Unix(),
		}
		signed, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte("jwt-" + secret))
		l.must(err)
		fields[visitor] = "Authorization: Bearer " + signed + "\r\n"
	}
	return fields
}

func (r *waitingRoom) askWhoBuys(c *connection, visitor int) (time.Duration, error) {
	err := c.send(visitor, http.MethodGet, "/_flash/me", r.signIns[visitor])
	if err == nil && !c.got(http.StatusOK, "buyer_id") {
		err = c.unexpected()
	}
	return finished, err
}
