package rooms

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"flashgate/room"
	"flashgate/room/line"
	"flashgate/rules"
)

const (
	maxVerifying  = 512 // at once, in one gateway
	verifyTimeout = 10 * time.Second
	maxVerdict    = 64 << 10
)

// What can come of a challenge, besides success and line.ErrRateLimited.
var (
	errChallengeFailed = errors.New("the provider does not accept the solution")
	errNoVerdict       = errors.New("the provider gave no verdict")
)

// faultsOfOthers are the providers' error codes that say nothing of the visitor.
var faultsOfOthers = []string{"missing-input-secret", "invalid-input-secret", "sitekey-secret-mismatch", "not-using-dummy-passcode", "internal-error"}

// verifier makes the siteverify call, which all providers share.
type verifier struct {
	client *http.Client
	seats  chan struct{}
}

func newVerifier() *verifier {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = maxVerifying, maxVerifying
	return &verifier{seats: make(chan struct{}, maxVerifying), client: &http.Client{
		Transport: transport, Timeout: verifyTimeout,
		// The body holds the secret, which goes to verify_url and nowhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// verify asks the provider about a visitor's solution. At each gateway an address has twice as many tries as it may take
// places, so that made-up solutions cannot use up the calls.
func (r *Room) verify(solution string, address netip.Addr) error {
	settings := r.Settings()
	if tries := (rules.Rate{Count: 2 * settings.RatePerIP.Count, Per: settings.RatePerIP.Per}); !tries.Off() {
		rule := rules.Rule{Name: "challenge:" + r.ID, Rate: tries, Burst: tries.Count, Algorithm: rules.TokenBucket, Scope: rules.Local}
		if r.rooms.Limiters.Limit(&rule).Take(nil, keyOf(address)).Refused {
			return line.ErrRateLimited
		}
	}
	accepted, err := r.rooms.verifier.verify(r.rooms.life, settings.Challenge, solution, address)
	switch {
	case err != nil:
		r.rooms.failures.Warn("a challenge could not be verified, so its visitor gets no place", zap.String("room", r.ID), zap.Error(err))
		return errNoVerdict
	case !accepted:
		return errChallengeFailed
	default:
		return nil
	}
}

func (v *verifier) verify(ctx context.Context, challenge room.Challenge, solution string, address netip.Addr) (bool, error) {
	select {
	case v.seats <- struct{}{}:
		defer func() { <-v.seats }()
	default:
		return false, fmt.Errorf("%d calls to the provider are under way", maxVerifying)
	}
	form := url.Values{"secret": {challenge.Secret}, "response": {solution}, "remoteip": {address.String()}}
	if challenge.Provider == room.HCaptcha {
		form.Set("sitekey", challenge.SiteKey) // one secret serves all of an account's sites
	}
	call, err := http.NewRequestWithContext(ctx, http.MethodPost, challenge.VerifyURL, strings.NewReader(form.Encode()))
	if err != nil {
		return false, err
	}
	call.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.client.Do(call)
	if err != nil {
		return false, errors.Unwrap(err) // without the URL, whose query could hold a key
	}
	defer response.Body.Close()
	return readVerdict(response)
}

// readVerdict also reads the body of a 400, with which Turnstile refuses some solutions.
func readVerdict(response *http.Response) (bool, error) {
	var verdict struct {
		Success *bool    `json:"success"`
		Codes   []string `json:"error-codes"`
	}
	err := json.NewDecoder(io.LimitReader(response.Body, maxVerdict)).Decode(&verdict)
	if err != nil || verdict.Success == nil || response.StatusCode != http.StatusOK && response.StatusCode != http.StatusBadRequest {
		return false, fmt.Errorf("it answered HTTP %d with no verdict; check challenge.verify_url", response.StatusCode)
	}
	if at := slices.IndexFunc(verdict.Codes, func(code string) bool { return slices.Contains(faultsOfOthers, code) }); at >= 0 {
		return false, fmt.Errorf("it answered %s; check challenge.secret and challenge.site_key", verdict.Codes[at])
	}
	return *verdict.Success, nil
}
