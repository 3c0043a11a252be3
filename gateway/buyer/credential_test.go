package buyer

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"flashgate/internal/reply"
)

// inPieces splits a cookie's value into count cookies, the last first.
func inPieces(value string, count int) (header string) {
	for n := range count {
		header = fmt.Sprintf("session.%d=%s; %s", n, value[n*len(value)/count:(n+1)*len(value)/count], header)
	}
	return header
}

func TestCookiesAsShopsWriteThem(t *testing.T) {
	i := identifier(t, "buyer: {jwt: {secret: "+oldSecret+", cookie: session}}", nil)
	ann, bob := hs256(`{"sub":"ann"}`), hs256(`{"sub":"bob"}`)
	for _, cookies := range []string{
		"session=Bearer%20" + ann,
		"session=bearer+" + ann,
		`session="Bearer ` + ann + `"`,
		"session=%22Bearer%20" + ann + "%22",
		"session=" + strings.ReplaceAll(ann, ".", "%2E"),
		inPieces(ann, 1),
		inPieces(ann, 2),
		inPieces(ann, 16),
		"session.0=Bearer%2; session.1=0" + ann,
		"session=; " + inPieces(ann, 2),
		inPieces(bob, 2) + "session=" + ann,
	} {
		wantBuyer(t, i, newRequest("Cookie: "+cookies), "ann")
	}
	for cookies, detail := range map[string]string{
		"session.1=" + ann:      "is missing",
		"session=Bearer%20":     "not a JWT",
		"session=%zz" + ann:     "not a JWT",
		"session.0=" + ann[:20]: "not a JWT",
		inPieces(ann, 17):       "JWT",
		"session.0=" + ann[:strings.LastIndex(ann, ".")] + "; session.1=" + bob[strings.LastIndex(bob, "."):]: "wrongly signed",
	} {
		wantRefusal(t, i, newRequest("Cookie: "+cookies), reply.Unauthenticated, detail)
	}
}

func TestASecretInBase64(t *testing.T) {
	key := []byte("\xfb\xff\xfe\x00 bytes that no text could hold")
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawStdEncoding, base64.URLEncoding, base64.RawURLEncoding} {
		text := encoding.EncodeToString(key)
		i := identifier(t, fmt.Sprintf("buyer: {jwt: {secret_base64: %q}}", text[:8]+"\n"+text[8:]), nil)
		wantBuyer(t, i, bearer(signed(jwt.SigningMethodHS256, key, "", `{"sub":"ann"}`)), "ann")
		wantRefusal(t, i, bearer(signed(jwt.SigningMethodHS256, []byte(text), "", `{"sub":"ann"}`)), reply.Unauthenticated, "wrongly signed")
	}
}

func TestClientIDStandsInOnlyForAMissingAudience(t *testing.T) {
	i := identifier(t, "buyer: {jwt: {secret: "+oldSecret+", audience: web}}", nil)
	for _, claims := range []string{`"client_id":"web"`, `"aud":"web","client_id":"app"`} {
		wantBuyer(t, i, bearer(hs256(`{"sub":"ann",`+claims+`}`)), "ann")
	}
	for _, claims := range []string{
		`"client_id":"app"`, `"client_id":["web"]`, `"azp":"web"`,
		`"aud":"api","client_id":"web"`, `"aud":[],"client_id":"web"`, `"aud":"","client_id":"web"`, `"aud":null,"client_id":"web"`,
	} {
		wantRefusal(t, i, bearer(hs256(`{"sub":"ann",`+claims+`}`)), reply.Unauthenticated, "audience")
	}
}
