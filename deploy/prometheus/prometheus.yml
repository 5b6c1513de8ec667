# For a Prometheus on the compose network, whose DNS gives an address for each replica of a service.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: fqstream
    dns_sd_configs:
      - names: [ingest, aggregate, score]
        type: A
        port: 9090
      - names: [gateway]
        type: A
        port: 8080
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
