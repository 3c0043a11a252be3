// Package reply holds the refusal codes of both HTTP APIs and renders their bodies.
package reply

import "net/http"

// Code names why a request was refused.
type Code uint8

// The refusal codes. Their names and statuses are public contract; their numbers are not.
const (
	BadRequest Code = iota
	Unauthenticated
	InvalidToken
	TokenExpired
	Denied
	NotFound
	UnknownSale
	UnknownOrder
	MethodNotAllowed
	RequestTimeout
	NotStarted
	Ended
	Paused
	SoldOut
	NotEnoughStock
	BuyerLimitReached
	OrderClosed
	Conflict
	BodyTooLarge
	RateLimited
	HeadersTooLarge
	Internal
	ShopDown
	Busy
	Unavailable
	ShopTimeout
	InLine
	UnknownRoom
	NoPlace
	ChallengeRequired
	ChallengeFailed
	NotReserved
	WrongQuantity
	AlreadyClaimed
	UnknownCheckout
	UnknownHost
	NotEligible
	HouseholdLimitReached
	NoEntry
	EntriesNotOpen
	EntriesClosed
	RaffleFull
	EntrantsOnly

	// CodeCount is the number of codes, for tables indexed by Code.
	CodeCount
)

var codes = [CodeCount]struct {
	name   string
	status int
}{
	BadRequest:        {"bad_request", http.StatusBadRequest},
	Unauthenticated:   {"unauthenticated", http.StatusUnauthorized},
	InvalidToken:      {"invalid_token", http.StatusForbidden},
	TokenExpired:      {"token_expired", http.StatusForbidden},
	Denied:            {"denied", http.StatusForbidden},
	NotFound:          {"not_found", http.StatusNotFound},
	UnknownSale:       {"unknown_sale", http.StatusNotFound},
	UnknownOrder:      {"unknown_order", http.StatusNotFound},
	MethodNotAllowed:  {"method_not_allowed", http.StatusMethodNotAllowed},
	RequestTimeout:    {"request_timeout", http.StatusRequestTimeout},
	NotStarted:        {"not_started", http.StatusConflict},
	Ended:             {"ended", http.StatusConflict},
	Paused:            {"paused", http.StatusConflict},
	SoldOut:           {"sold_out", http.StatusConflict},
	NotEnoughStock:    {"not_enough_stock", http.StatusConflict},
	BuyerLimitReached: {"buyer_limit_reached", http.StatusConflict},
	OrderClosed:       {"order_closed", http.StatusConflict},
	Conflict:          {"conflict", http.StatusConflict},
	BodyTooLarge:      {"body_too_large", http.StatusRequestEntityTooLarge},
	RateLimited:       {"rate_limited", http.StatusTooManyRequests},
	HeadersTooLarge:   {"headers_too_large", http.StatusRequestHeaderFieldsTooLarge},
	Internal:          {"internal", http.StatusInternalServerError},
	ShopDown:          {"shop_down", http.StatusBadGateway},
	Busy:              {"busy", http.StatusServiceUnavailable},
	Unavailable:       {"unavailable", http.StatusServiceUnavailable},
	ShopTimeout:       {"shop_timeout", http.StatusGatewayTimeout},
	InLine:            {"in_line", http.StatusTooManyRequests},
	UnknownRoom:       {"unknown_room", http.StatusNotFound},
	NoPlace:           {"no_place", http.StatusNotFound},
	ChallengeRequired: {"challenge_required", http.StatusForbidden},
	ChallengeFailed:   {"challenge_failed", http.StatusForbidden},
	NotReserved:       {"not_reserved", http.StatusConflict},
	WrongQuantity:     {"wrong_quantity", http.StatusConflict},
	AlreadyClaimed:    {"already_claimed", http.StatusConflict},
	UnknownCheckout:   {"unknown_checkout", http.StatusNotFound},
	UnknownHost:       {"unknown_host", http.StatusMisdirectedRequest},
	NotEligible:       {"not_eligible", http.StatusForbidden},

	HouseholdLimitReached: {"household_limit_reached", http.StatusConflict},
	NoEntry:               {"no_entry", http.StatusNotFound},
	EntriesNotOpen:        {"entries_not_open", http.StatusConflict},
	EntriesClosed:         {"entries_closed", http.StatusConflict},
	RaffleFull:            {"raffle_full", http.StatusConflict},
	EntrantsOnly:          {"entrants_only", http.StatusConflict},
}

// String is the code as replies spell it.
func (c Code) String() string { return codes[c].name }

// Status is the HTTP status that goes with the code.
func (c Code) Status() int { return codes[c].status }

// AsksToRetry reports whether a refusal with the code has a Retry-After.
func (c Code) AsksToRetry() bool {
	return c.Status() == http.StatusTooManyRequests || c.Status() == http.StatusServiceUnavailable
}

// ParseCode finds a code by the name that replies give it.
func ParseCode(name string) (Code, bool) {
	for code := range CodeCount {
		if code.String() == name {
			return code, true
		}
	}
	return 0, false
}
