buyer:
  jwt: {cookie: flashgate_buyer, secret: {{.BuyerSecret}}}
  login_url: "/my-account/?flashgate_return={return}"

rules:
  - name: sign-in
    match: {methods: [POST], path: [/wp-login.php/**, /xmlrpc.php/**, /my-account/**]}
    limit: 10/1m
  - name: per-ip
    limit: 20/1s
    burst: 200
    scope: local
    unless: &never-limited
      - {methods: [GET, HEAD], path: [/wp-includes/**/*.css, /wp-includes/**/*.js, /wp-content/**/*.css, /wp-content/**/*.js]}
      - {path: [/wc-api/**, /wp-cron.php]}                  # payment callbacks; add any others
      - {path: /, where: {query:wc-api: {present: true}}}
  - name: assets
    match: {path: [/wp-includes/**/*.css, /wp-includes/**/*.js, /wp-content/**]}
    unless: {path: [/**/*.php/**, /wp-content/uploads/woocommerce_uploads/**]}
    cache: {for: 10m, skip_cookies: [], key_query: [ver]}
  - name: pages
    unless:
      - {path: [/wp-admin/**, /wp-json/**, /wc-api/**, /**/*.php/**, /wp-content/**]}
      - {path: [/cart/**, /checkout/**, /checkout-link/**, /my-account/**]}
    cache:
      for: 5s
      skip_cookies: ["wordpress_logged_in_*", "wp-postpass_*", "comment_author_*", "wp_woocommerce_session_*", woocommerce_items_in_cart]
      drop_cookies: [woocommerce_recently_viewed]
      key_query: [p, page_id, paged, orderby]
  - name: php
    key: [all]
    concurrency: 50                 # about twice your PHP workers
    max_wait: 10s
    unless: *never-limited
