# Written by `flashgate init`, and yours to edit. docs/configuration.md explains every key.
env_file: {{value .EnvFile}} # holds the secrets that ${NAME} stands for
listen: {{value .Listen}}
shop: {{value .Shop}}
trusted_proxies: [127.0.0.1, "::1"] # your web server or load balancer, which ends TLS and keeps the Host header
secret: ${FLASHGATE_SECRET}
{{- if .Redis}}
redis: {url: "${FLASHGATE_REDIS_URL}", {{with .RedisMode}}mode: {{.}}, {{end}}prefix: {{.RedisPrefix}}}
{{- else}}
# Without Redis, sales run in this one process. For a large crowd, or a second node, take the # off the next line.
# redis: {url: "redis://127.0.0.1:6379", prefix: {{.RedisPrefix}}}
{{- end}}
orders: {database: {{value .Database}}}
admin:
  listen: {{value .AdminListen}}
  token: ${FLASHGATE_ADMIN_TOKEN}
  tokens:
    - {name: shop, role: shop, token: "${FLASHGATE_SHOP_TOKEN}"}
{{- if .AdminURL}}
admin_url: {{value .AdminURL}} # where the shop reaches admin.listen; part of the connection code
{{- end}}

