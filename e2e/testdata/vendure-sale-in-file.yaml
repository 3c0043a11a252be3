listen: 127.0.0.1:8080
shop: http://127.0.0.1:3000
trusted_proxies: [127.0.0.1]        # your web server or load balancer, which ends TLS and keeps the Host header
secret: ${FLASHGATE_SECRET}
timezone: Europe/Berlin
redis: {url: "redis://127.0.0.1:6379"}
orders: {database: "sqlite:orders.db"}
admin:
  listen: 127.0.0.1:9090
  token: ${FLASHGATE_ADMIN_TOKEN}
  payment_token: ${FLASHGATE_PAYMENT_TOKEN}
cors: {origins: ["https://www.shop.example"]}   # the storefront

buyer:
  jwt: {cookie: flashgate_buyer, secret: "${FLASHGATE_BUYER_SECRET}"}
  login_url: "https://www.shop.example/sign-in?redirectTo={return}"

sales:
  - id: sneaker
    title: Limited sneaker
    price: "199.00"
    currency: EUR
    variants:
      - {id: "42", title: Size 42, sku: SNK-42, stock: 200}
      - {id: "43", title: Size 43, sku: SNK-43, stock: 100}
    checkout_url: "/flashgate/checkout?sku={sku}&quantity={quantity}"
    starts_at: 2036-11-11 10:00
    ends_at: 2036-11-11 12:00
    per_buyer: 1
    pay_within: 10m                 # for a winner to reach the payment step
    room: true                      # a draw among all who come before the start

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
