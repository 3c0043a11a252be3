package gateway_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestTheUsualClickIDsShareOnePage(t *testing.T) {
	f := newFront(t, cacheAll("for: 1h"), echoTarget)
	f.expect("GET / => first, then stored")
	for name := range strings.FieldsSeq("srsltid gad_source gad_campaignid gbraid wbraid msclkid ttclid igshid mc_cid mc_eid _kx _gl ScCid") {
		f.expect("GET /?" + name + "=1*a_b => hit </>")
	}
}

func TestACachedRedirectKeepsTheCampaign(t *testing.T) {
	locations := map[string]string{
		"/boots": "/boots/", "/www": "https://www.shop.example/a?b=1#top", "/own": "/a?utm_source=print", "/away": "https://other.example/",
	}
	f := newFront(t, cacheAll("for: 1h"), func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, locations[r.URL.Path], http.StatusMovedPermanently)
	})
	for path := range locations {
		f.expect("GET " + path + "?utm_source=early => first, then 301")
	}
	for target, want := range map[string]string{
		"/boots?utm_source=a": "/boots/?utm_source=a", "/boots?gclid=b%20c&utm_medium=d": "/boots/?gclid=b%20c&utm_medium=d", "/boots": "/boots/",
		"/www?gclid=1": "https://www.shop.example/a?b=1&gclid=1#top", "/own?utm_source=a&gclid=1": "/a?utm_source=print&gclid=1", "/away": "https://other.example/",
	} {
		if got := f.ask("GET " + target); got.StatusCode != http.StatusMovedPermanently || got.Header.Get("Location") != want || got.Header.Get("Age") == "" {
			t.Errorf("%s got %d %v", target, got.StatusCode, got.Header)
		}
	}
	f.expect("GET /away?gclid=1 => 301 detail=query")
}

func TestAVideoIsResumedByItsDate(t *testing.T) {
	const modified = "Wed, 11 Nov 2026 10:00:00 GMT"
	f := newFront(t, cacheAll("for: 1h"), func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "video/mp4")
		w.Header().Set("Last-Modified", modified)
		fmt.Fprint(w, catalogue)
	})
	f.expect("GET /|Range: bytes=0-1|If-Range: " + modified + " => first, then 206 stored, then 206 hit")
}

func TestARangeOfACachedPage(t *testing.T) {
	const modified = "Wed, 11 Nov 2026 10:00:00 GMT"
	f := newFront(t, cacheAll("for: 1h"), func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		w.Header().Set("Last-Modified", modified)
		gzipIfAsked(w, r, catalogue)
	})
	f.awaitCompressed("GET /")
	size := len(catalogue)
	whole := [2]int{}
	for asked, want := range map[string][2]int{
		"bytes=0-1": {0, 2}, "bytes=5-": {5, size}, "bytes=-3": {size - 3, size}, "bytes=-999999": {0, size}, "bytes=7-9223372036854775807": {7, size},
		`bytes=0-1|If-Range: "1"`: {0, 2}, "bytes=0-1|If-Range: " + modified: whole, `bytes=0-1|If-Range: W/"1"`: whole, `bytes=0-1|If-Range: "0"`: whole,
		`bytes=0-1|If-Match: "0"`: whole, "bytes=0-1,4-5": whole, "bytes=5-2": whole, "bytes=-": whole, "bytes=+1-2": whole, "lines=0-1": whole, "": whole,
	} {
		got := f.ask("GET /" + browserCodings + "|Range: " + asked)
		isRight := got.StatusCode == http.StatusPartialContent && got.Text == catalogue[want[0]:want[1]] && got.Header.Get("Content-Encoding") == "" &&
			got.Header.Get("Content-Range") == fmt.Sprintf("bytes %d-%d/%d", want[0], want[1]-1, size)
		if want == whole {
			isRight = got.StatusCode == http.StatusOK && decoded(t, got) == catalogue
		}
		if !isRight {
			t.Errorf("%s got %d with %d bytes and %v", asked, got.StatusCode, len(got.Text), got.Header)
		}
	}
	if got := f.ask(fmt.Sprintf("GET /|Range: bytes=%d-", size)); got.StatusCode != http.StatusRequestedRangeNotSatisfiable ||
		got.Header.Get("Content-Range") != fmt.Sprint("bytes */", size) {
		t.Errorf("got %d %v", got.StatusCode, got.Header)
	}
	f.expect("HEAD /|Range: bytes=0-1 => 200", `GET /|Range: bytes=0-1|If-None-Match: "1" => 304`)
	f.expectInShop(1, 1)
}
