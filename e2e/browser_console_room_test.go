package e2e

import (
	"net/http"
	"strconv"
	"testing"
)

func TestTheConsoleRunsARoomWithNoWorker(t *testing.T) {
	s := newSite(t)
	s.Extra = "rooms: [{id: shop, title: " + strconv.Quote(hostile) + ", capacity: 2, rate_per_ip: off}, {id: later, capacity: 5, draw_at: 2120-11-11 10:00Z}]\n" +
		"rules: [{name: front, match: {path: /}, room: shop}, {name: drop, match: {path: /drop}, room: later, key: pass, limit: 5/1s}]"
	n := s.startWithoutSales()
	b := newBrowser(t, "en")
	b.open("http://" + n.AdminAddress + "/#token=" + adminToken)
	b.see("#room-title", hostile)
	b.see("#room-limit", "of 2")

	for range 2 {
		n.holdPlace("shop").await("state", "admitted")
	}
	line := []*placeHolder{n.holdPlace("shop"), n.holdPlace("shop"), n.holdPlace("shop")}
	n.request(http.MethodGet, "/", "").is(t, http.StatusTooManyRequests, "in_line") // its ticket never comes back
	for selector, figure := range map[string]string{
		"#room-waiting": "3", "#room-inside": "2", "#room-admitted": "2", "#room-abandoned": "1", "#room-refused": "0", "#room-put-back": "0",
	} {
		b.see(selector, figure)
	}
	for _, series := range []string{"waiting", "inside", "admitted", "abandoned"} {
		b.await(shown("#room path."+series)+".getBBox().height > 10", "true")
	}
	b.see("#rules", "front\t/\tRoom shop\t0\t1\t0\t0\ndrop\t/drop\tRoom later · limit 5/1s by pass")

	b.click("#room-pause")
	b.click("#dialog-confirm")
	b.see("#room-state", "Paused")
	line[0].await("paused", "true")
	b.click("#room-message")
	b.set("#dialog-message", hostile+"\nBack soon")
	b.click("#dialog-confirm")
	b.see("#room-told", hostile+"\nBack soon")
	line[0].await("message", hostile+"\nBack soon")
	b.click("#room-capacity")
	b.set("#dialog-capacity", "0")
	b.see("#dialog-error", "from 1 to 100,000")
	b.set("#dialog-capacity", "3")
	b.see("#dialog-effect", "space for 1")
	b.accessible("the capacity's dialog")
	b.click("#dialog-confirm")
	b.click("#room-resume")
	line[0].await("state", "admitted")
	b.see("#room-admitted", "3")
	b.see("#room-waiting", "2")
	b.gone("#trouble")

	b.click("#rooms [value=later]")
	b.see("#room-state", "Before draw")
	b.reload()
	b.see("#room-terms", " Nov 2120")
	b.click("#rooms [value=shop]")
	b.await(shown("#room path.waiting")+".getBBox().height > 10", "true")

	s.redis.Kill()
	b.see("#room-state", "Unknown")
	b.see("#room-waiting", "–")
	s.redis.Restart(t) // with nothing on disk
	b.see("#room-notices", "Room shop: Redis lost")
	b.see("#room-inside", "3")
	line[1].poll().has(t, "state", "waiting")
	b.fits("room")
}

func TestTheConsoleShowsASalesRoom(t *testing.T) {
	s := newSite(t)
	s.Sales = []string{saleYAML("drop", 1, "room", "{rate_per_ip: off}")}
	s.Extra = roomForOne
	n := s.start()
	n.awaitState("drop", "open")
	n.holdPlace("drop", buyerHeader, "ann").await("state", "admitted")
	n.holdPlace("drop", buyerHeader, "bob")
	n.askToken("drop", "cat", "").is(t, http.StatusTooManyRequests, "in_line")

	b := newBrowser(t, "en")
	b.open("http://" + n.AdminAddress + "/#token=" + adminToken)
	b.see("#title", "Limited sneaker")
	b.see("#room-waiting", "1")
	b.see("#room-inside", "1")
	b.see("#funnel", "Refused\n0\nTold to wait in line\n1")
	b.click("#room-pause")
	b.click("#dialog-confirm")
	b.see("#room-state", "Paused")
	n.awaitRoomStatus("shop", "state", "open")
	b.see("#state", "Open")
	b.fits("sale-room")

	b.click("#rooms [value=shop]")
	b.see("#room-title", "春季 drop")
	b.gone("#sale")
	b.click("#sales [value=drop]")
	b.see("#room-state", "Paused")
}
