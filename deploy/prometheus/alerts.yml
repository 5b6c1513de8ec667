# docs/operations.md says what to do about each. Test them with `promtool test rules alerts_test.yml`.
groups:
  - name: fqstream
    rules:
      - alert: FqstreamStageDown
        expr: >
          label_replace(absent(up{job="fqstream", service="ingest"} == 1), "service", "ingest", "", "")
          or label_replace(absent(up{job="fqstream", service="aggregate"} == 1), "service", "aggregate", "", "")
          or label_replace(absent(up{job="fqstream", service="score"} == 1), "service", "score", "", "")
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.service }} process is running.

      - alert: FqstreamBrokerUnusable
        expr: fqstream_broker_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The scorer at {{ $labels.instance }} gets no answer from JetStream.

      - alert: FqstreamDiskFull
        expr: max(fqstream_disk_full) == 1
        labels: {severity: critical}
        annotations:
          summary: The broker refuses writes because its disk is, or was, full.

      - alert: FqstreamLagging
        expr: max by (corpus, stage) (fqstream_lag_seconds) > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.stage }} stage of {{ $labels.corpus }} is over a minute behind.

      - alert: FqstreamStreamFilling
        expr: max by (corpus) (fqstream_waiting_bytes / fqstream_max_bytes) > 0.8
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The stream of {{ $labels.corpus }} is nearly full, and will soon refuse producers.

      - alert: FqstreamMessagesLost
        expr: max by (corpus) (delta(fqstream_gap_messages[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: Something removed messages from the stream of {{ $labels.corpus }} before they were counted.

      # A busy webhook always has a few events waiting, so a small backlog counts only while posts fail.
      - alert: FqstreamWebhookBacklog
        expr: >
          max by (corpus, monitor) (fqstream_webhook_backlog) > 1000
          or (max by (corpus, monitor) (fqstream_webhook_backlog) > 0
              and on (corpus) rate(fqstream_webhook_posts_total{outcome="failed"}[10m]) > 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Events of the monitor {{ $labels.monitor }} of {{ $labels.corpus }} are waiting for its webhook.

      - alert: FqstreamWebhookEventsLost
        expr: sum by (corpus) (increase(fqstream_webhook_lost_total[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: Events of {{ $labels.corpus }} were dropped before a webhook had delivered them.

      - alert: FqstreamRescuing
        expr: sum by (corpus) (rate(fqstream_rescued_messages_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The aggregator of {{ $labels.corpus }} is doing the ingest workers' work.

      - alert: FqstreamStageFailing
        expr: sum by (corpus, stage) (rate(fqstream_restarts_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.stage }} stage of {{ $labels.corpus }} keeps failing; its log has the cause.
