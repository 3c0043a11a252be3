package setup

import (
	"encoding/base64"
	"encoding/json"
)

// Connection is all that a shop needs to work with flashgate.
type Connection struct {
	AdminURL    string `json:"admin_url"`
	Token       string `json:"token"`
	BuyerSecret string `json:"buyer_secret"`
	Storefront  string `json:"storefront,omitempty"` // its origin, if that is not the shop's own
}

// Code is the connection as one word, which a plugin's settings take.
func (c Connection) Code() string {
	text, _ := json.Marshal(c) // strings cannot fail
	return "fg1." + base64.RawURLEncoding.EncodeToString(text)
}
