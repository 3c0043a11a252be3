package buyer

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"flashgate/gateway/proxy"
	"flashgate/internal/reply"
	"flashgate/tier"
)

func reading(name string) tier.List {
	return tier.List{{Where: map[string]tier.Test{tier.ClaimPrefix + name: {}}}}
}

func TestClaimsComeOnlyFromAJWTThatIsWellSigned(t *testing.T) {
	i := identifier(t, "buyer: {jwt: {secret: shops}}", nil)
	sign := func(key string, orders int) []string {
		return strings.Split(must(jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"sub": "ann", "orders": orders}).SignedString([]byte(key))), ".")
	}
	own, wished := sign("shops", 1), sign("hers", 9)
	for range 2 { // the second time from memory
		claims, problem := i.Claims(newRequest("Authorization: Bearer "+strings.Join(own, ".")), reading("orders"))
		if problem != nil || claims.Claim("orders").Raw != "1" {
			t.Fatalf("got %v, %v", claims, problem)
		}
	}
	if _, problem := i.Claims(newRequest("Authorization: Bearer "+own[0]+"."+wished[1]+"."+own[2]), reading("orders")); problem != jwtWronglySigned {
		t.Errorf("an edited JWT gets %v", problem)
	}
}

func TestALookupKeepsOnlyTheClaimsThatTiersRead(t *testing.T) {
	var calls atomic.Int64
	i := identifier(t, lookupSettings, func(context.Context, proxy.Question) (proxy.Fetched, error) {
		calls.Add(1)
		return proxy.Fetched{Status: http.StatusOK, Body: []byte(`{"data": {"id": 7, "orders": 2, "notes": "` + strings.Repeat("x", maxKeptClaims) + `"}}`)}, nil
	})
	wantClaim := func(cookie, name, want string, lookups int64) {
		t.Helper()
		if claims, problem := i.Claims(newRequest(cookie), reading(name)); problem != nil || claims.Claim(name).Raw != want {
			t.Errorf("%s: got %v, %v", name, claims, problem)
		}
		wantCalls(t, &calls, lookups)
	}
	wantBuyer(t, i, newRequest("Cookie: s=1"), "7")
	wantClaim("Cookie: s=1", "data.orders", "2", 2)
	wantClaim("Cookie: s=1", "data.orders", "2", 2)
	wantBuyer(t, i, newRequest("Cookie: s=2"), "7")
	wantClaim("Cookie: s=2", "data.orders", "2", 3)
	wantClaim("Cookie: s=2", "absent", "", 4)
	wantClaim("Cookie: s=2", "absent", "", 4)
	if _, problem := i.Claims(newRequest("Cookie: s=2"), reading("data.notes")); problem != claimsTooLarge {
		t.Errorf("a claim that cannot be kept gets %v", problem)
	}
	wantClaim("Cookie: s=2", "data.orders", "2", 5)
}

func TestAWayWithoutClaimsIsRefusedAndNotTakenForABuyerWithNone(t *testing.T) {
	i := identifier(t, "buyer: {header: {name: X-User, from: [10.0.0.1]}}", nil)
	if _, problem := i.Claims(newRequest("X-User: ann"), reading("orders")); problem == nil || problem.Code != reply.Unavailable {
		t.Errorf("got %v", problem)
	}
}
