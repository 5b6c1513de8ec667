# Turns the one broker into a three-node cluster, with three replicas of the corpus:
#
#   docker compose -p fqcluster -f docker-compose.yml -f deploy/cluster/compose.yml up

x-node: &node
  image: ${FQ_NATS_IMAGE:-nats:2.15-alpine}
  restart: unless-stopped
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}
  healthcheck:
    test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8222/healthz"]
    interval: 5s
    timeout: 10s
    retries: 6
    start_period: 30s

x-client: &client
  environment:
    FQSTREAM_NATS: nats://nats:4222,nats://nats2:4222,nats://nats3:4222
    FQSTREAM_REPLICAS: "3"

services:
  nats:
    command: [nats-server, --config, /etc/fqstream/node.conf, --store_dir, /data, --name, nats]
    volumes:
      - ./deploy/cluster/node.conf:/etc/fqstream/node.conf:ro

  nats2:
    <<: *node
    command: [nats-server, --config, /etc/fqstream/node.conf, --store_dir, /data, --name, nats2]
    volumes:
      - nats2:/data
      - ./deploy/nats.conf:/etc/fqstream/nats.conf:ro
      - ./deploy/cluster/node.conf:/etc/fqstream/node.conf:ro

  nats3:
    <<: *node
    command: [nats-server, --config, /etc/fqstream/node.conf, --store_dir, /data, --name, nats3]
    volumes:
      - nats3:/data
      - ./deploy/nats.conf:/etc/fqstream/nats.conf:ro
      - ./deploy/cluster/node.conf:/etc/fqstream/node.conf:ro

  ingest: *client
  aggregate: *client
  score: *client
  gateway: *client
  subscriber: *client

  feed:
    <<: *client
    depends_on:
      nats2: {condition: service_healthy}
      nats3: {condition: service_healthy}

volumes:
  nats2:
  nats3:
