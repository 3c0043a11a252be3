{{with .Storefront -}}
cors: {origins: ["{{.}}"]} # the storefront; the connection code names the first of these

{{end -}}
buyer:
  jwt: {cookie: flashgate_buyer, secret: {{.BuyerSecret}}}
  login_url: "/flashgate/sign-in?to={return}"   # the plugin, which leads on to the storefront's sign-in and back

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
