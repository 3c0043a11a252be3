buyer:
  jwt: {cookie: flashgate_buyer, secret: {{.BuyerSecret}}}
  login_url: "/?flashgate_return={return}" # the plugin leads on to the account page, whatever its name

rules:
  - name: sign-in
    match: {methods: [POST], path: [/wp-login.php/**, /xmlrpc.php/**]}
    limit: 10/1m
  - name: sign-in-form # WooCommerce takes it at any address. No upload is of this type, so none is read.
    match:
      methods: [POST]
      where: {header:Content-Type: {like: "*urlencoded*"}, form:username: {present: true}, form:password: {present: true}}
    unless: {path: /wp-admin/**}
    limit: 10/1m
  - name: multipart-forms # the same form in its other encoding
    match: {methods: [POST], where: {header:Content-Type: {like: "*multipart*"}}}
    unless: {path: /wp-admin/**}
    limit: 60/1m
  - name: per-ip
    limit: 20/1s
    burst: 200
    scope: local
    unless: &never-limited
      - {methods: [GET, HEAD], path: [/wp-includes/**/*.css, /wp-includes/**/*.js, /wp-content/**/*.css, /wp-content/**/*.js]}
      - {path: /wp-cron.php}
      # Payment plugins' webhooks. Stripe's and most others' are the first two; add any that are missing.
      - {path: /wc-api/**}
      - {path: /, where: {query:wc-api: {present: true}}}
      - {methods: [POST], path: [/wp-json/paypal/v1/incoming, /wp-json/wc/v3/payments/webhook]}
  - name: assets
    match: {path: [/wp-includes/**/*.css, /wp-includes/**/*.js, /wp-content/**]}
    unless: {path: [/**/*.php/**, /wp-content/uploads/woocommerce_uploads/**]}
    cache: {for: 10m, skip_cookies: [], key_query: [ver]}
  - name: drop-page # the plugin sets this cookie for a drop's page alone, which is the same for all
    match: {where: {cookie:flashgate_drop: {present: true}}}
    unless: &no-pages {path: [/wp-admin/**, /wp-json/**, /wc-api/**, /**/*.php/**, /wp-content/**]}
    cache:
      for: 2s
      stale: 5m # only while WordPress fails or is slow
      skip_cookies: []
      drop_cookies: [woocommerce_recently_viewed, "wp_woocommerce_session_*"]
      key_query: [v]
  - name: pages # WooCommerce itself keeps the cart, the checkout and the account out of the cache
    unless: *no-pages
    cache:
      for: 2s
      stale: 5m
      skip_cookies: ["wordpress_logged_in_*", "wp-postpass_*", "comment_author_*", "wp_woocommerce_session_*", woocommerce_items_in_cart]
      drop_cookies: [woocommerce_recently_viewed]
      key_query: [p, page_id, paged, orderby, v]
  - name: php
    key: [all]
    concurrency: 50 # about twice your PHP workers
    max_wait: 10s
    unless: *never-limited
