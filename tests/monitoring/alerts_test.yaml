# For `promtool test rules`: the alerts whose cause a quick test cannot bring about.
rule_files: [../../packaging/monitoring/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'berth_outbox_bytes{rm="stuck"}', values: 2000000x30}
      - {series: 'berth_outbox_bytes{rm="bursts"}', values: 0x27 2000000x2}
      - {series: 'berth_loop_delay_seconds_bucket{rm="slow",le="1"}', values: 0+90x30}
      - {series: 'berth_loop_delay_seconds_bucket{rm="slow",le="10"}', values: 0+100x30}
      - {series: 'berth_loop_delay_seconds_bucket{rm="slow",le="+Inf"}', values: 0+100x30}
      - {series: 'berth_loop_delay_seconds_bucket{rm="quick",le="1"}', values: 0+100x30}
      - {series: 'berth_loop_delay_seconds_bucket{rm="quick",le="+Inf"}', values: 0+100x30}
      - {series: 'berth_store_errors_total{instance="failing"}', values: 0+1x30}
      - {series: 'berth_store_errors_total{instance="once"}', values: 0x26 1x3}
      - {series: 'berth_history_write_failures_total{instance="full"}', values: 0+12x30}
      - {series: 'berth_history_dropped_total{instance="behind"}', values: 0+5x30}
      - {series: 'berth_history_dropped_total{instance="long ago"}', values: 0 9x29}
      - {series: 'berth_queue_oldest_pending_ask_seconds{queue="long"}', values: 21000+60x30}
      - {series: 'berth_queue_oldest_pending_ask_seconds{queue="short"}', values: 0+60x30}
      - {series: 'up{job="another program"}', values: 0x30}
    alert_rule_test:
      - alertname: BerthShimDoesNotRead
        eval_time: 30m
        exp_alerts:
          - exp_labels: {rm: stuck, severity: critical}
            exp_annotations: {summary: "The shim of stuck does not take its responses"}
      - alertname: BerthSlow
        eval_time: 30m
        exp_alerts:
          - exp_labels: {rm: slow, severity: warning}
            exp_annotations: {summary: "Requests of slow wait over a second for the scheduler"}
      - alertname: BerthStoreFails
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: failing, severity: critical}
            exp_annotations: {summary: "The store of failing fails, so work that needs tokens waits"}
      - alertname: BerthHistoryNotWritten
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: full, severity: warning}
            exp_annotations: {summary: "full cannot write its history; check its disk"}
          - exp_labels: {instance: behind, severity: warning}
            exp_annotations: {summary: "behind cannot write its history; check its disk"}
      - alertname: BerthLongWait
        eval_time: 30m
        exp_alerts:
          - exp_labels: {queue: long, severity: info}
            exp_annotations: {summary: "An ask in long has waited for six hours; berth explain says why"}
      - alertname: BerthDown
        eval_time: 30m
        exp_alerts: []
