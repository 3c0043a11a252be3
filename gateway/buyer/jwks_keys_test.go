package buyer

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"flashgate/internal/reply"
)

// listedKey is the JSON of keyNamed(id), with further members.
func listedKey(id, more string) string {
	public := base64.RawURLEncoding.EncodeToString(keyNamed(id).Public().(ed25519.PublicKey))
	return fmt.Sprintf(`{"kty":"OKP","crv":"Ed25519","alg":"EdDSA","kid":%q,"x":%q%s}`, id, public, more)
}

func identifierWithKeys(t *testing.T, keys ...string) (*Identifier, *observer.ObservedLogs) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[%s]}`, strings.Join(keys, ","))
	}))
	t.Cleanup(server.Close)
	core, logs := observer.New(zap.WarnLevel)
	i := must(New(settings("buyer: {jwt: {jwks_url: '"+server.URL+"', issuer: provider, audience: shop}}"), nil, zap.New(core)))
	t.Cleanup(i.Close)
	lastFetchedAt(t, i, time.Hour)
	return i, logs
}

func TestAnOddKeyIsSkippedAndLogged(t *testing.T) {
	template := &x509.Certificate{}
	certificate := must(x509.CreateCertificate(rand.Reader, template, template, keyNamed("odd").Public(), keyNamed("odd")))
	for name, odd := range map[string]string{
		"a wrong x5t":           listedKey("odd", fmt.Sprintf(`,"x5c":[%q],"x5t":"AAAA"`, base64.StdEncoding.EncodeToString(certificate))),
		"a broken certificate":  listedKey("odd", `,"x5c":["AAAA"]`),
		"an unknown use":        listedKey("odd", `,"use":"tls"`),
		"text in place of list": listedKey("odd", `,"key_ops":"verify"`),
		"no modulus":            `{"kty":"RSA","kid":"odd","e":"AQAB"}`,
	} {
		t.Run(name, func(t *testing.T) {
			i, logs := identifierWithKeys(t, listedKey("before", ""), odd, listedKey("after", ""))
			wantBuyer(t, i, signedBy("before"), "ann")
			wantBuyer(t, i, signedBy("after"), "ann")
			wantRefusal(t, i, signedBy("odd"), reply.Unauthenticated, "wrongly signed")
			if lines := logs.FilterMessageSnippet("skipped").All(); len(lines) != 1 || !strings.Contains(fmt.Sprint(lines[0].ContextMap()), `"odd"`) {
				t.Errorf("logged %v", logs.All())
			}
		})
	}
}

func TestAKeyThatSignsNothingDoesNotHideOneWithItsID(t *testing.T) {
	i, logs := identifierWithKeys(t, listedKey("one", `,"use":"enc"`), `{"kty":"oct","kid":"one","k":"AAAA"}`, listedKey("one", `,"use":"sig"`))
	wantBuyer(t, i, signedBy("one"), "ann")
	if logs.Len() > 0 {
		t.Errorf("logged %v", logs.All())
	}
}

func TestASetOfOnlyOddKeysIsAFailedFetch(t *testing.T) {
	i, logs := identifierWithKeys(t, listedKey("odd", `,"x5c":["AAAA"]`))
	wantRefusal(t, i, signedBy("odd"), reply.Unavailable, "cannot be fetched")
	if logs.FilterMessageSnippet("cannot fetch").Len() != 1 {
		t.Errorf("logged %v", logs.All())
	}
}
