# The pipeline as separate services, with a demonstration feed. `docker compose up` prints live
# scores, and the dashboard is at http://127.0.0.1:8080. docs/deployment.md has the details.

x-fqstream: &fqstream
  build:
    context: .
    dockerfile: deploy/Dockerfile
    args:
      GO_IMAGE: ${FQ_GO_IMAGE:-golang:1.26}
  environment:
    FQSTREAM_NATS: nats://nats:4222
    FQSTREAM_CORPUS: demo
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  logging: &logging
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

x-checks: &checks
  interval: 5s
  timeout: 10s
  retries: 6
  start_period: 30s

# --insecure lets a process listen on the compose network. Only nats and gateway have ports on the host.
x-worker: &worker
  <<: *fqstream
  deploy:
    replicas: 2
  # Each container maps its documents from a volume of its own, which may be lost at any time.
  volumes: [/cache]
  healthcheck:
    <<: *checks
    test: [CMD, fqstream, probe, "127.0.0.1:9090"]

services:
  nats:
    image: ${FQ_NATS_IMAGE:-nats:2.15-alpine}
    command: [nats-server, --config, /etc/fqstream/nats.conf, --store_dir, /data]
    ports: ["127.0.0.1:${FQ_NATS_PORT-4222}:4222"]
    volumes:
      - nats:/data
      - ./deploy/nats.conf:/etc/fqstream/nats.conf:ro
    restart: unless-stopped
    logging: *logging
    healthcheck:
      <<: *checks
      # Without -Y off, BusyBox's wget would send this to the http_proxy that Docker passes in.
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8222/healthz"]

  ingest:
    <<: *worker
    command: [ingest, --wait, --http, ":9090", --insecure]

  # One writes each corpus, and the other stands by.
  aggregate:
    <<: *worker
    command: [aggregate, --wait, --http, ":9090", --insecure]

  score:
    <<: *worker
    command: [score, --wait, --http, ":9090", --insecure]

  # It makes the corpus, with settings that suit the stories, and so starts before the gateway.
  feed:
    <<: *fqstream
    command: [fqstream, serve, --demo, --wait]
    depends_on:
      nats: {condition: service_healthy}
    healthcheck: &serving
      <<: *checks
      test: [CMD, fqstream, probe, "127.0.0.1:8080"]

  # The HTTP API and the dashboard.
  gateway:
    <<: *fqstream
    command: [fqstream, serve, --wait, --http, ":8080", --insecure, --allow-host, gateway]
    ports: ["127.0.0.1:${FQ_HTTP_PORT-8080}:8080"]
    depends_on:
      feed: {condition: service_healthy}
    healthcheck: *serving

  subscriber:
    <<: *fqstream
    command: [fqstream, watch, --top, "5", scores.terms]
    depends_on:
      feed: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, fqstream, watch, --count, "1", scores.terms]

volumes:
  nats:
