package line

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"flashgate/rules"
)

func TestAnAddressIsAnIPv4AddressOrA56(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		one, other string
		same       bool
	}{
		{"2001:db8:0:100::1", "2001:db8:0:1ff:5::2", true},
		{"2001:db8:0:100::1", "2001:db8:0:200::1", false},
		{"192.0.2.1", "::ffff:192.0.2.1", true},
		{"192.0.2.1", "192.0.2.2", false},
		{"0.0.0.0", "::", false},
	} {
		one, other := AddressOf(netip.MustParseAddr(test.one)), AddressOf(netip.MustParseAddr(test.other))
		if (one == other) != test.same || parseAddress(string(other.appendTo(nil))) != other {
			t.Errorf("%s is %s, and %s is %s", test.one, one.appendTo(nil), test.other, other.appendTo(nil))
		}
	}
}

func TestAnAddresssEarlyPlacesShareItsChancesEqually(t *testing.T) {
	t.Parallel()
	const places, chances, addresses = 6, 2, 600
	r := newRig(t, shopRoom(1))
	r.settings.DrawAt, r.settings.DrawPerIP = r.now.Add(time.Second), chances
	l := r.gateway()
	for address := range addresses {
		var batch []*taking
		for i := range places {
			// Each place has a /64 of its own.
			ip := netip.MustParseAddr(fmt.Sprintf("2001:db8:%x:%x::1", address, i))
			batch = append(batch, &taking{Newcomer: Newcomer{Address: ip, MayWait: true}})
		}
		must(t, l.takeAll(batch[:1+address%3]))
		must(t, l.takeAll(batch[1+address%3:]))
	}
	r.passSyncing(2*time.Second, l)

	inDraw, aheadOfTheRest, seats := make([]int, places), make([]int, addresses/100), 0
	for index := int64(1); index <= places*addresses; index++ {
		switch position := l.places.draw.position(index); {
		case position <= chances*addresses:
			inDraw[(index-1)%places]++
			seats++
		case position <= 2*chances*addresses:
			aheadOfTheRest[(index-1)/places/100]++
		}
		if index%places == 0 && seats != int(index)/places*chances {
			t.Fatalf("%d addresses have %d places in the draw", index/places, seats)
		}
	}
	if deviation(inDraw, places-1) > 4 || deviation(aheadOfTheRest, len(aheadOfTheRest)-1) > 4 {
		t.Errorf("by order of arrival, %v are in the draw, and %v in the first half of those behind it", inDraw, aheadOfTheRest)
	}
	if status := r.status(); status.PutBack != (places-chances)*addresses || status.Notice != "" {
		t.Errorf("the operator is shown %+v", status)
	}
}

func TestTheLastQuarterIsForAddressesWithFewPasses(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(200))
	l := r.gateway()
	var hoarded []*Visit
	for range 400 {
		hoarded = append(hoarded, r.joinFrom(l, carrier, ""))
	}
	r.passAsking(time.Second, hoarded, l)
	if inside := len(insiders(hoarded)); inside != 150 {
		t.Fatalf("one address has %d passes", inside)
	}
	var family []*Visit
	for range 8 {
		family = append(family, r.joinFrom(l, netip.MustParseAddr("192.0.2.1"), ""))
	}
	if inside := len(insiders(family)); inside != 7 {
		t.Errorf("another address has got %d passes at once, and 1/32 of the capacity is 6.25", inside)
	}

	for _, v := range hoarded[:9] {
		must(t, l.Leave(&v.Ticket))
	}
	r.passAsking(time.Second, append(family, hoarded[9:]...), l)
	if got := insiders(hoarded[150:]); fmt.Sprint(got) != "[1 2]" || family[7].Standing != Waiting {
		t.Errorf("the places that were skipped did not keep their positions: %v are inside", got)
	}
	if status := r.status(); status.PutBack != 251 {
		t.Errorf("the operator is told of %d that were put back", status.PutBack)
	}
}

func TestTheOperatorIsToldOfAProxyThatIsNotTrusted(t *testing.T) {
	t.Parallel()
	for address, named := range map[string]bool{"10.0.0.7": true, "fd00::1": true, "192.0.2.1": false} {
		r := newRig(t, shopRoom(1))
		r.settings.RatePerIP = rules.Rate{Count: 1, Per: 1000 * time.Hour}
		l := r.gateway()
		r.join(l)
		for _, from := range []string{"198.51.100.1", address} {
			ip := netip.MustParseAddr(from)
			r.joinFrom(l, ip, "")
			if err := l.Take(new(Visit), Newcomer{Address: ip, MayWait: true}); !errors.Is(err, ErrRateLimited) {
				t.Fatalf("a second place got %v", err)
			}
		}
		if status := r.status(); status.Notice != "" {
			t.Errorf("with half of the refusals from %s, the operator is told %q", address, status.Notice)
		}
		for range 3 {
			l.NoteRefusal(AddressOf(netip.MustParseAddr(address)))
		}
		r.sync(l)
		if status := r.status(); status.Refused != 5 || strings.Contains(status.Notice, "trusted_proxies") != named {
			t.Errorf("with most from %s, the operator is shown %+v", address, status)
		}
	}
}
