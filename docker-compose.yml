# RANKFILL_API_KEYS=me:$(openssl rand -hex 24) docker compose up --build --scale worker=2
name: rankfill

x-rankfill: &rankfill
  build: .
  init: true
  restart: unless-stopped
  volumes:
    - arrays:/data
  depends_on:
    redis:
      condition: service_healthy

services:
  redis:
    image: redis:8
    command: ["redis-server", "--appendonly", "yes", "--appendfsync", "always", "--maxmemory-policy", "noeviction"]
    restart: unless-stopped
    volumes:
      - redis:/data
    healthcheck:
      test: ["CMD", "redis-cli", "-e", "ping"]
      interval: 2s
      retries: 30

  api:
    <<: *rankfill
    command: ["api", "--host", "0.0.0.0"]
    environment:
      RANKFILL_REDIS_URL: redis://redis:6379
      RANKFILL_API_KEYS: ${RANKFILL_API_KEYS:?set it to owner:secret}
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: ["CMD", "rankfill", "check", "api"]
      interval: 15s
      start_period: 60s

  worker:
    <<: *rankfill
    command: ["worker"]
    environment:
      RANKFILL_REDIS_URL: redis://redis:6379
      # Replicas on one host should divide its cores between them.
      RANKFILL_CORES: ${RANKFILL_CORES:-}
    healthcheck:
      test: ["CMD", "rankfill", "check", "worker"]
      interval: 15s
      start_period: 60s

volumes:
  arrays:
  redis:
