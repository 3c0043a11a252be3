{{with .Storefront -}}
cors: {origins: ["{{.}}"]} # the storefront

{{end -}}
# At sign-in the shop sets this cookie: an HS256 JWT whose `sub` is the customer's id. docs/identity.md has other ways.
buyer:
  jwt: {cookie: flashgate_buyer, secret: {{.BuyerSecret}}}
  # login_url: "{{.Storefront}}/login?next={return_path}"

rules:
  - name: per-ip
    limit: 50/1s
    burst: 500
    scope: local
    # unless: {path: [/payments/**]} # the payment provider's callbacks
