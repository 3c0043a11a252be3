package room

// Provider is a service that tells people from scripts.
type Provider string

// The providers.
const (
	Turnstile Provider = "turnstile"
	HCaptcha  Provider = "hcaptcha"
	ReCaptcha Provider = "recaptcha"
)

// Challenge is what a visitor must solve to take a place. The zero Challenge is none.
type Challenge struct {
	Provider  Provider `json:"provider"`
	SiteKey   string   `json:"site_key"`
	Secret    string   `json:"secret,omitempty"`
	VerifyURL string   `json:"verify_url,omitempty"`
	ScriptURL string   `json:"script_url"`
}

// Given reports whether there is a challenge.
func (c Challenge) Given() bool { return c.Provider != "" }

// HasOwnURLs reports whether there is a challenge with other URLs than its provider's.
func (c Challenge) HasOwnURLs() bool {
	verify, script := c.Provider.URLs()
	return c.Given() && (c.VerifyURL != verify || c.ScriptURL != script)
}

// Public is the part that a visitor's browser needs.
func (c Challenge) Public() Challenge {
	return Challenge{Provider: c.Provider, SiteKey: c.SiteKey, ScriptURL: c.ScriptURL}
}

// URLs are the provider's own addresses: of its siteverify call, and of its script.
func (p Provider) URLs() (verify, script string) {
	switch p {
	case HCaptcha:
		return "https://api.hcaptcha.com/siteverify", "https://js.hcaptcha.com/1/api.js"
	case ReCaptcha:
		return "https://www.google.com/recaptcha/api/siteverify", "https://www.google.com/recaptcha/api.js"
	default:
		return "https://challenges.cloudflare.com/turnstile/v0/siteverify", "https://challenges.cloudflare.com/turnstile/v0/api.js"
	}
}
