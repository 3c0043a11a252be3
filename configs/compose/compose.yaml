# flashgate with Redis and PostgreSQL on one machine, before a shop on that machine's port 3000.
#
#   cd configs/compose
#   for name in FLASHGATE_SECRET FLASHGATE_ADMIN_TOKEN POSTGRES_PASSWORD; do echo "$name=$(openssl rand -hex 32)"; done > .env
#   docker compose up --build
#   docker compose exec flashgate flashgate sale list -c /etc/flashgate/flashgate.yaml
name: flashgate

services:
  flashgate:
    build: ../..
    restart: unless-stopped
    ports:
      - "8080:8080"
      - "127.0.0.1:9090:9090" # the console and the admin API
    environment:
      SHOP_URL: ${SHOP_URL:-http://host.docker.internal:3000}
      FLASHGATE_SECRET: ${FLASHGATE_SECRET:?write it to .env, as the top of compose.yaml shows}
      FLASHGATE_ADMIN_TOKEN: ${FLASHGATE_ADMIN_TOKEN:?write it to .env, as the top of compose.yaml shows}
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?write it to .env, as the top of compose.yaml shows}
    extra_hosts: ["host.docker.internal:host-gateway"]
    volumes:
      - ./etc:/etc/flashgate:ro # a folder, so that a file which an editor replaces is still reloaded
      - flashgate:/data # the journal
    ulimits:
      nofile: 65536
    stop_grace_period: 30s # shutdown.timeout and 10 s
    depends_on: [redis, postgres] # it need not wait for them

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction, --lazyfree-lazy-expire, "yes"]
    volumes:
      - redis:/data

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: flashgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data

volumes:
  flashgate:
  redis:
  postgres:
