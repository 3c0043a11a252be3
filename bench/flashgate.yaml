# A template. All that it does not name stays at its default.
listen: {{.Listen}}
{{- if .Shop}}
shop: http{{if .ShopTLS}}s{{end}}://{{.Shop}}
{{- end}}
{{- with .ShopTLS}}
proxy: {ca_file: "{{.File}}"}
{{- end}}
{{- with .Visitors}}
visitors: {max_connections: {{.}} }
{{- end}}
{{- with .TLS}}
tls: {cert_file: "{{.File}}", key_file: "{{.File}}"}
{{- end}}
trusted_proxies: [127.0.0.1]
admin: {listen: "{{.Admin}}", token: "admin-{{.Secret}}"}
# Some rows leave orders that no worker stores, and a stop would wait for those.
shutdown: {timeout: 2s}
{{- with .Page}}
page: {{.}}
{{- end}}
{{- with .Redis}}
redis: {url: "{{.URL}}"}
{{- end}}
{{- if .Crowded}}
# As the peers have no bound, a pause of the shop's core must not end in refusals.
proxy: {max_connections: 4096}
{{- end}}
{{- with .CacheFor}}
rules:
  - {name: pages, cache: {for: {{.}}, skip_cookies: [session]}}
{{- end}}

{{- if .PerMinute}}
rules:
{{- range $number, $match := .CacheRules}}
  - {name: cache-{{$number}}, match: { {{- $match -}} }, cache: {for: 2s, skip_cookies: []}}
{{- end}}
{{- range $number, $match := .OtherRules}}
  - {name: other-{{$number}}, match: { {{- $match -}} }, limit: 1/1s, scope: local}
{{- end}}
  - name: per-ip
    limit: {{.PerMinute}}/1m
    scope: {{if .Redis}}shared{{else}}local{{end}}
{{- end}}

{{- if and .Room.Given (not .Sales)}}
secret: {{.Secret}}
rooms:
  - id: {{.Room.ID}}
    title: Spring drop
    capacity: {{.Room.Capacity}}
{{- with .Room.Draw}}
    draw_at: {{.}}
{{- end}}
rules:
  - {name: whole-shop, room: {{.Room.ID}}}
{{- end}}

{{- if .Sales}}
secret: {{.Secret}}
buyer:
{{- if .ByJWT}}
  jwt: {secret: "jwt-{{.Secret}}"}
{{- else}}
  header: {name: X-Buyer, from: [127.0.0.1]}
{{- end}}
orders:
  database: "{{.Database}}"
{{- with .OrdersRate}}
  rate: {{.}}
{{- end}}
{{- if .Webhook}}
  webhook: {url: "http://{{.Shop}}/orders", secret: whsec_c2lnbnMgdGhlIGJlbmNobWFyaydzIHdlYmhvb2tz}
{{- end}}
sales:
{{- range .Sales}}
  - id: {{.}}
    title: Sneaker
    price: "199.00"
    currency: CNY
    stock: {{$.Stock}}
    starts_at: {{or $.Room.Draw "2020-01-01T00:00:00Z"}}
    ends_at: 2100-01-01T00:00:00Z
    # Both rates are counted, and neither refuses: a refusal would cost less than the work that is measured.
    rate_per_ip: 100/1s
    rate_per_product: 1000000/1s
    max_queued: 1000000
{{- if $.Reserves}}
    sku: {{.}}
    pay_within: 1h
    checkout_url: /cart
{{- end}}
{{- if $.Tiers}}
    tiers:
      - {name: members, where: {claim:orders: {at_least: 2}}, chances: 3}
      - {name: new, where: {claim:created_at: {newer_than: 7d}}, chances: last}
{{- end}}
{{- if $.Room.Capacity}}
    room: {capacity: {{$.Room.Capacity}}, grace: {{$.Room.Grace}}}
{{- else if $.Room.Given}}
    room: true
{{- end}}
{{- end}}
{{- end}}
