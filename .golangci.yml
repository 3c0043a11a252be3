version: "2"

run:
  tests: true
  build-tags: [shops]
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        # Imports point one way: cli, then admin, then gateway and backend side by side, then room and internal, then rules and lua.
        admin:
          files: ["${base-path}/admin/**"]
          deny:
            - {pkg: flashgate/cli, desc: cli is the top}
            - {pkg: flashgate/gateway, desc: the admin API works without a gateway}
        gateway:
          files: ["${base-path}/gateway/**"]
          deny:
            - {pkg: flashgate/cli, desc: cli is the top}
            - {pkg: flashgate/admin, desc: admin lies above the gateway}
            - {pkg: flashgate/backend, desc: gateway and backend never import each other}
            - {pkg: database/sql, desc: only the worker opens the database}
        # Within the gateway: gateway, then the routes and the fronts, then call, then what they use, then exchange.
        fasthttp:
          files: ["${base-path}/gateway/**", "!${base-path}/gateway/front/h1/**", "!${base-path}/gateway/remote/**", "!$test"]
          deny:
            - {pkg: github.com/valyala/fasthttp, desc: only the HTTP/1 front and the backend's client know it}
        below-gateway:
          files: ["${base-path}/gateway/*/**"]
          deny:
            - {pkg: flashgate/gateway$, desc: gateway only wires the packages below it}
        below-fronts:
          files: ["${base-path}/gateway/**", "!${base-path}/gateway/*.go", "!${base-path}/gateway/front/**", "!$test"]
          deny:
            - {pkg: flashgate/gateway/front, desc: no route knows by which protocol a request came}
        below-routes:
          files: ["${base-path}/gateway/**", "!${base-path}/gateway/*.go", "!${base-path}/gateway/explain/**", "!${base-path}/gateway/front/auth/**"]
          deny:
            - {pkg: flashgate/gateway/site, desc: site and sales lie side by side above the rest}
            - {pkg: flashgate/gateway/sales$, desc: site and sales lie side by side above the rest}
        exchange:
          files: ["${base-path}/gateway/exchange/**"]
          list-mode: lax
          allow: [flashgate/gateway/exchange, flashgate/gateway/headers, flashgate/gateway/budget, flashgate/gateway/http1]
          deny:
            - {pkg: flashgate/gateway, desc: exchange lies below all that handles a request}
        backend:
          files: ["${base-path}/backend/**"]
          deny:
            - {pkg: flashgate/cli, desc: cli is the top}
            - {pkg: flashgate/admin, desc: admin lies above the backend}
            - {pkg: flashgate/gateway, desc: gateway and backend never import each other}
        internal:
          files: ["${base-path}/internal/**", "${base-path}/room/**"]
          deny:
            - {pkg: flashgate/cli, desc: internal and room lie below all that shares them}
            - {pkg: flashgate/admin, desc: internal and room lie below all that shares them}
            - {pkg: flashgate/gateway, desc: internal and room lie below all that shares them}
            - {pkg: flashgate/backend, desc: internal and room lie below all that shares them}
        leaves:
          files: ["${base-path}/rules/*.go", "${base-path}/tier/*.go", "${base-path}/lua/*.go"]
          deny:
            - {pkg: flashgate/cli, desc: "rules, tier and lua are leaves"}
            - {pkg: flashgate/admin, desc: "rules, tier and lua are leaves"}
            - {pkg: flashgate/gateway, desc: "rules, tier and lua are leaves"}
            - {pkg: flashgate/backend, desc: "rules, tier and lua are leaves"}
            - {pkg: flashgate/internal, desc: "rules, tier and lua are leaves"}
            - {pkg: github.com/redis, desc: they know nothing of a Redis client}
            - {pkg: github.com/valyala/fasthttp, desc: they know nothing of the HTTP server}

formatters:
  enable: [gofmt]
