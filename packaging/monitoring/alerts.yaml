# Alert rules for Prometheus. docs/monitoring.md says how to load them.
groups:
  - name: berth
    rules:
      - alert: BerthDown
        # It knows Berth's targets by their past, so their job may have any name.
        expr: up == 0 and on (job, instance) last_over_time(berth_store_errors_total[1d])
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Berth at {{ $labels.instance }} does not answer, so no new work starts"

      - alert: BerthShimDoesNotRead
        expr: berth_outbox_bytes > 1e6
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The shim of {{ $labels.rm }} does not take its responses"

      - alert: BerthSlow
        expr: >
          histogram_quantile(0.99,
            sum by (job, instance, rm, le) (rate(berth_loop_delay_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Requests of {{ $labels.rm }} wait over a second for the scheduler"

      - alert: BerthStoreFails
        expr: rate(berth_store_errors_total[5m]) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The store of {{ $labels.instance }} fails, so work that needs tokens waits"

      - alert: BerthHistoryNotWritten
        expr: >
          rate(berth_history_write_failures_total[5m]) > 0
            or rate(berth_history_dropped_total[5m]) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot write its history; check its disk"

      - alert: BerthQueueStarved
        expr: >
          yunikorn_queue_resource{state="allocated"}
            < ignoring (state) yunikorn_queue_resource{state="guaranteed"}
            and ignoring (state) yunikorn_queue_resource{state="pending"} > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }} waits for {{ $labels.resource }} below its guarantee"

      - alert: BerthLongWait
        expr: berth_queue_oldest_pending_ask_seconds > 6 * 3600
        labels: {severity: info}
        annotations:
          summary: "An ask in {{ $labels.queue }} has waited for six hours; berth explain says why"

      - alert: BerthPoolExhausted
        expr: berth_pool_waiting > 0 and berth_pool_held >= berth_pool_quota
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "Work waits for tokens of the pool {{ $labels.pool }}"

      - alert: BerthQueueLeftPaused
        expr: berth_controls{control="pause"} > 0
        for: 12h
        labels: {severity: info}
        annotations:
          summary: "A queue has been paused for 12 hours; berth get controls says by whom"
