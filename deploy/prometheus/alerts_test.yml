rule_files: [alerts.yml]

tests:
  - name: one ingest worker of two is gone, and so is every aggregator
    interval: 1m
    input_series:
      - {series: 'up{job="fqstream", service="ingest", instance="a"}', values: 1x10}
      - {series: 'up{job="fqstream", service="ingest", instance="b"}', values: 0x10}
      - {series: 'up{job="fqstream", service="aggregate", instance="c"}', values: 0x10}
      - {series: 'up{job="fqstream", service="score", instance="d"}', values: 1x10}
      - {series: 'fqstream_lag_seconds{corpus="news", stage="aggregate"}', values: 0+60x10}
      - {series: 'fqstream_lag_seconds{corpus="news", stage="score"}', values: 0x10}
      - {series: 'fqstream_waiting_bytes{corpus="news"}', values: 0+20x10}
      - {series: 'fqstream_max_bytes{corpus="news"}', values: 100x10}
      - {series: 'fqstream_gap_messages{corpus="news"}', values: 3x10}
      - {series: 'fqstream_disk_full{instance="a"}', values: 0x5 1x4}
      - {series: 'fqstream_disk_full{instance="d"}', values: 0x5 1x4}
    alert_rule_test:
      - alertname: FqstreamDiskFull
        eval_time: 3m
        exp_alerts: []
      - alertname: FqstreamDiskFull
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The broker refuses writes because its disk is, or was, full."}
      - alertname: FqstreamStageDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, service: aggregate}
            exp_annotations: {summary: No aggregate process is running.}
      - alertname: FqstreamLagging
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, corpus: news, stage: aggregate}
            exp_annotations: {summary: The aggregate stage of news is over a minute behind.}
      - alertname: FqstreamStreamFilling
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, corpus: news}
            exp_annotations: {summary: "The stream of news is nearly full, and will soon refuse producers."}
      - alertname: FqstreamMessagesLost
        eval_time: 8m
        exp_alerts: []

  - name: one receiver is dead, one is slow and one is busy, and then the log overflows
    interval: 1m
    input_series:
      - {series: 'fqstream_webhook_backlog{corpus="news", monitor="dead"}', values: 3x30}
      - {series: 'fqstream_webhook_backlog{corpus="news", monitor="idle"}', values: 0x30}
      - {series: 'fqstream_webhook_posts_total{corpus="news", outcome="failed"}', values: 9x4 10x4 11x4 12x4 13x4 14x4}
      - {series: 'fqstream_webhook_backlog{corpus="desk", monitor="slow"}', values: 900+200x30}
      - {series: 'fqstream_webhook_backlog{corpus="desk", monitor="busy"}', values: 20x30}
      - {series: 'fqstream_webhook_posts_total{corpus="desk", outcome="failed"}', values: 2x30}
      - {series: 'fqstream_webhook_lost_total{corpus="desk"}', values: 0x20 40x9}
    alert_rule_test:
      - alertname: FqstreamWebhookBacklog
        eval_time: 10m
        exp_alerts: []
      - alertname: FqstreamWebhookBacklog
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, corpus: news, monitor: dead}
            exp_annotations: {summary: Events of the monitor dead of news are waiting for its webhook.}
          - exp_labels: {severity: warning, corpus: desk, monitor: slow}
            exp_annotations: {summary: Events of the monitor slow of desk are waiting for its webhook.}
      - alertname: FqstreamWebhookEventsLost
        eval_time: 15m
        exp_alerts: []
      - alertname: FqstreamWebhookEventsLost
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, corpus: desk}
            exp_annotations: {summary: Events of desk were dropped before a webhook had delivered them.}
