package sale

import (
	"bytes"
	"strconv"

	"github.com/tidwall/gjson"

	"flashgate/internal/reply"
)

// MaxRequestBody bounds the body of a token or purchase request, in bytes.
const MaxRequestBody = 1024

// TokenHeader carries the token of a purchase request.
const TokenHeader = "Flash-Token"

// BeganHeader tells a backend that runs apart when the gateway sent a purchase, in Unix milliseconds of Redis's clock.
const BeganHeader = "Flash-Began"

var (
	refuseNotAnObject = reply.New(reply.BadRequest, "The body must be empty or one valid JSON object.")
	refuseQuantity    = reply.Newf(reply.BadRequest, "quantity must be a whole number from 1 to %d, written without quotes.", MaxPerBuyer)
	refuseVariant     = reply.New(reply.BadRequest, `variant must be a variant's id, such as {"variant": "42"}.`)
)

// ParseQuantity reads the optional body of a purchase request.
func ParseQuantity(body []byte) (int64, *reply.Problem) {
	value, problem := onlyField(body, "quantity")
	if problem != nil || !value.Exists() {
		return 1, problem
	}
	quantity, err := strconv.ParseInt(value.Raw, 10, 64)
	if err != nil || quantity < 1 || quantity > MaxPerBuyer {
		return 0, refuseQuantity
	}
	return quantity, nil
}

// ParseVariant reads the optional body of a token request. A number stands for its digits, since many ids
// are sizes.
func ParseVariant(body []byte) (string, *reply.Problem) {
	value, problem := onlyField(body, "variant")
	switch value.Type {
	case gjson.Null:
		return "", problem
	case gjson.String:
		return value.Str, nil
	case gjson.Number:
		return value.Raw, nil
	default:
		return "", refuseVariant
	}
}

// onlyField refuses any other field: a misspelt "quantity" must not buy one unit in silence.
func onlyField(body []byte, name string) (found gjson.Result, problem *reply.Problem) {
	body = bytes.TrimSpace(body)
	if len(body) == 0 {
		return found, nil
	}
	if body[0] != '{' || !gjson.ValidBytes(body) {
		return found, refuseNotAnObject
	}
	for key, value := range gjson.ParseBytes(body).ForEach {
		if key.Str != name || found.Exists() {
			return gjson.Result{}, reply.Newf(reply.BadRequest, "The body may have the field %q once, and no other; found %.40q.", name, key.Str)
		}
		found = value
	}
	return found, nil
}

// BackendPrefix starts the paths of a backend that runs apart. Its version changes when a request or reply does.
const BackendPrefix = "/v1/sales/"
