# `docker compose up` starts it at http://localhost:8000, and prints the API key to get in with.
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
    s3-bucket:
      condition: service_completed_successfully
      required: false

x-s3-access: &s3-access
  AWS_ENDPOINT_URL: ${AWS_ENDPOINT_URL-http://s3:8333}
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:-}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:-}
  AWS_DEFAULT_REGION: ${AWS_DEFAULT_REGION:-us-east-1}

# One with no value is passed on from the shell or from .env, if it is set there.
x-settings: &settings
  <<: *s3-access
  RANKFILL_REDIS_URL: ${RANKFILL_REDIS_URL:-redis://redis:6379}
  RANKFILL_GENERATE_KEY: ${RANKFILL_GENERATE_KEY:-true}
  RANKFILL_REDIS_REPLICAS:
  RANKFILL_ALLOW_UNSAFE_REDIS:
  RANKFILL_STORE_URL:
  RANKFILL_DASK_URL:
  RANKFILL_DASK_MIN_ENTRIES:
  RANKFILL_CORES:
  RANKFILL_WORKERS:
  RANKFILL_MAX_ATTEMPTS:
  RANKFILL_CHECKPOINT_SECONDS:
  RANKFILL_LEASE_SECONDS:
  RANKFILL_SHUTDOWN_SECONDS:
  RANKFILL_RETENTION_SECONDS:
  RANKFILL_API_KEYS:
  RANKFILL_PUBLIC_URL:
  RANKFILL_ALLOW_OPEN_ACCESS:
  RANKFILL_ALLOWED_HOSTS:
  RANKFILL_WEBHOOK_HOSTS:
  RANKFILL_WEBHOOK_SECRET:
  RANKFILL_WEBHOOK_SECRETS:
  RANKFILL_WEBHOOK_CA_FILE:
  RANKFILL_MAX_JSON_BYTES:
  RANKFILL_MAX_JSON_VALUES:
  RANKFILL_MAX_NESTING:
  RANKFILL_MAX_UPLOAD_BYTES:
  RANKFILL_MAX_ENTRIES:
  RANKFILL_MAX_SIDE:
  RANKFILL_MAX_RANK:
  RANKFILL_MAX_ITERATIONS:
  RANKFILL_MAX_RUN_SECONDS:
  RANKFILL_MAX_JOB_BYTES:
  RANKFILL_MAX_QUEUED:
  RANKFILL_MAX_STORED_BYTES:
  RANKFILL_MAX_BATCH_ITEMS:
  RANKFILL_MAX_DOWNLOAD_CELLS:
  RANKFILL_MIN_FREE_BYTES:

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
    environment: *settings
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: ["CMD", "rankfill", "check", "api"]
      interval: 15s
      start_period: 60s

  worker:
    <<: *rankfill
    command: ["worker"]
    environment: *settings
    healthcheck:
      test: ["CMD", "rankfill", "check", "worker"]
      interval: 15s
      start_period: 60s

  # With RANKFILL_STORE_URL=s3://rankfill, and AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY of your choice.
  s3:
    profiles: [s3]
    image: chrislusf/seaweedfs:4.18
    command: ["server", "-s3", "-s3.port.iceberg=0", "-ip=s3", "-ip.bind=0.0.0.0", "-dir=/data", "-volume.max=0", "-master.volumeSizeLimitMB=1024"]
    restart: unless-stopped
    environment: *s3-access
    volumes:
      - s3:/data
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8333/healthz"]
      interval: 2s
      retries: 30

  s3-bucket:
    profiles: [s3]
    image: chrislusf/seaweedfs:4.18
    entrypoint: ["sh", "-c"]
    command: ["echo s3.bucket.create -name rankfill | weed shell -master=s3:9333"]
    depends_on:
      s3:
        condition: service_healthy

  # With RANKFILL_DASK_URL=tcp://dask-scheduler:8786.
  dask-scheduler:
    <<: *rankfill
    profiles: [dask]
    entrypoint: ["dask"]
    command: ["scheduler", "--no-dashboard"]

  dask-worker:
    <<: *rankfill
    profiles: [dask]
    entrypoint: ["dask"]
    command: ["worker", "tcp://dask-scheduler:8786", "--no-dashboard"]
    environment: *s3-access

volumes:
  arrays:
  redis:
  s3:
