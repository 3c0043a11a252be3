package setup

import (
	"strings"
	"testing"
)

func TestAddressesAreReadAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"3000": "http://127.0.0.1:3000", ":3000": "http://127.0.0.1:3000", "0.0.0.0:3000": "http://127.0.0.1:3000",
		"localhost:3000/": "http://localhost:3000", "wordpress": "http://wordpress", "10.0.0.5": "http://10.0.0.5",
		"[::1]:3000": "http://[::1]:3000", "shop.localhost": "http://shop.localhost",
		"shop.example": "https://shop.example", "shop.example:443": "https://shop.example", "shop.example:8000": "http://shop.example:8000",
		"3m.example": "https://3m.example", "http://shop.example:80": "http://shop.example",
		"\tHTTPS://Shop.Example/\r": "https://shop.example", `"shop.example"`: "https://shop.example",
		"\ufeff“https://shop.example”": "https://shop.example", "<https://shop.example>": "https://shop.example",
		"１２７.０.０.１：３０００": "http://127.0.0.1:3000", "https://shop.example/wp-admin/?page=1#top": "https://shop.example/wp-admin",
	} {
		if got, err := ParseURL(typed); err != nil || got.String() != want {
			t.Errorf("%q gave %v, %v; want %s", typed, got, err, want)
		}
	}
}

func TestABadAddressIsRefusedWithItsCause(t *testing.T) {
	for typed, want := range map[string]string{
		"": "no host", "my shop": "not a web address", "ftp://shop.example": "not a web address", "http//shop.example": "no host",
		"http:/shop.example": "not a web address", "127.0.0.1.3000": "no host", "127,0,0,1": "no host", "${SHOP}": "not a web address",
		"shop.example:0": "port", "99999": "port", "https://ann:hunter2@shop.example": "password", "bücher.example": "xn--",
	} {
		if got, err := ParseURL(typed); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v, %v; want an error with %q", typed, got, err, want)
		}
	}
}

func TestAPortAloneListensOnThisMachineOnly(t *testing.T) {
	for typed, want := range map[string]string{
		"8000": "127.0.0.1:8000", ":8000": ":8000", "http://localhost:8000/": "localhost:8000", "[::]:8000": "[::]:8000",
		"localhost": "", "*:8000": "", ":0": "",
	} {
		if got, err := ParseListen(typed); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v; want %q", typed, got, err, want)
		}
	}
}
