package buyer

import (
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
	"go.uber.org/zap"
)

// refusesVisitor matches the codes with which GraphQL servers say that nobody is signed in.
var refusesVisitor = regexp.MustCompile(`(?i)^(un(authenticated|authori[sz]ed)|forbidden|graphql-(authentication|authorization)|40[13])$`)

// graphQLFailure reads a 200 that is no success. An id beside errors does not count, and only an error that is about
// the visitor means signed out: any other would send all buyers to sign in while the shop is in trouble.
func (l *byLookup) graphQLFailure(body []byte) (_ answer, failed bool) {
	failures := gjson.GetBytes(body, "errors").Array()
	switch {
	case len(failures) == 0 && gjson.GetBytes(body, "data").IsObject():
		return answer{}, false
	case len(failures) > 0 && !slices.ContainsFunc(failures, isShopsFault):
		return answer{problem: signedOut}, true
	}
	// The messages stay out of the log, since they can quote the visitor's credentials.
	l.log.Warn("buyer.lookup got GraphQL errors or no data from the shop; send it buyer.lookup.body by hand to read them",
		zap.Int("errors", len(failures)))
	return answer{problem: lookupFailed}, true
}

func isShopsFault(failure gjson.Result) bool {
	return !refusesVisitor.MatchString(failure.Get("extensions.code").String()) &&
		!refusesVisitor.MatchString(failure.Get("extensions.category").String())
}
