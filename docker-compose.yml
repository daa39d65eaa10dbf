# The full form. `make up` writes the secrets to .env and starts it.

x-nextarm: &nextarm
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    DATABASE_URL: postgresql://nextarm:${POSTGRES_PASSWORD:?run make up}@postgres:5432/nextarm
    REDIS_URL: redis://:${REDIS_PASSWORD:?run make up}@redis:6379/0
    NEXTARM_SECRET_KEY: ${NEXTARM_SECRET_KEY:?run make up}
    NEXTARM_URL: ${NEXTARM_URL:-}
    NEXTARM_COMMAND: docker compose exec web nextarm
  volumes:
    - compiled:/home/nextarm/.cache
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

x-patience: &patience
  interval: 10s
  timeout: 20s
  retries: 5
  start_period: 180s

services:
  web:
    <<: *nextarm
    command: [nextarm, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      <<: *patience
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8000/readyz")

  worker:
    <<: *nextarm
    command: [nextarm, worker]
    healthcheck: &worker-seen
      <<: *patience
      interval: 30s
      test: [CMD, nextarm, check_workers]

  beat:
    <<: *nextarm
    command: [nextarm, beat]
    healthcheck: *worker-seen

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: nextarm
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make up}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *patience
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, nextarm]

  # Redis only carries wake-up calls, so it keeps nothing.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?run make up}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make up}
    healthcheck:
      <<: *patience
      test: [CMD, redis-cli, -e, -p, "6379", ping]

volumes:
  compiled:
  postgres:
