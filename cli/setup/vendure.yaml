{{with .Storefront -}}
cors: {origins: ["{{.}}"]} # the storefront

{{end -}}
buyer:
  jwt: {cookie: flashgate_buyer, secret: {{.BuyerSecret}}}
{{- with .Storefront}}
  login_url: "{{.}}/sign-in?redirectTo={return}"
{{- end}}

rules:
  - name: per-ip
    limit: 20/1s
    burst: 200
    scope: local
    unless: &never-limited
      - {methods: [GET, HEAD], path: /assets/**}
      - {path: [/payments/**, /health]}         # payment callbacks; add any others
  - name: assets
    match: {path: /assets/**}
    cache: {for: 10m, skip_cookies: [], key_query: [preset, w, h, mode, format, q, fpx, fpy]}
  - name: api
    key: [all]
    concurrency: 50                 # requests that Vendure works on at once
    max_wait: 10s
    unless: *never-limited
