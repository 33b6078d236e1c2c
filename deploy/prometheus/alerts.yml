groups:
  - name: longwatch
    rules:
      - alert: LongwatchDown
        expr: up{job="longwatch"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The server is down, or refuses Prometheus's token.

      - alert: LongwatchWorkerStuck
        expr: longwatch_worker_step_seconds > 60
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: One step of the model has run for {{ $value | humanizeDuration }}. Restart the server.

      - alert: LongwatchAnswersFailing
        expr: increase(longwatch_questions_total{outcome="failed"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: An answer has failed. The server's log has the cause.

      - alert: LongwatchSavesFailing
        expr: increase(longwatch_snapshots_total{outcome="failed"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A stream can't be saved, so a restart would lose what it has seen since. Is the disk full?

      - alert: LongwatchAlertSavesFailing
        expr: increase(longwatch_alert_save_failures_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Alerts can't be saved, so a restart would lose them. Is the disk full?

      - alert: LongwatchDeliveriesFailing
        expr: longwatch_destinations_failing > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Alerts don't reach a {{ $labels.kind }} destination. `longwatch status` gives its name and problem.

      - alert: LongwatchDeliveriesDropped
        expr: increase(longwatch_deliveries_total{outcome="dropped"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: An alert for a {{ $labels.kind }} destination was given up. GET /v1/alerts may still list it.

      - alert: LongwatchFramesUnchecked
        expr: increase(longwatch_frames_unchecked_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Watches keep falling behind, and can miss visits. `longwatch status` names the stream.

      - alert: LongwatchSlowFirstToken
        expr: histogram_quantile(0.95, rate(longwatch_time_to_first_token_seconds_bucket[5m])) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One answer in twenty takes over {{ $value | printf "%.1f" }} s to begin.

      - alert: LongwatchSlowTokens
        expr: histogram_quantile(0.95, rate(longwatch_time_per_output_token_seconds_bucket[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One answer in twenty takes over {{ $value | printf "%.1f" }} s a token.

      # Reconnecting to a frozen source can change its state for a moment, which would restart a `for`.
      - alert: LongwatchStreamStalled
        expr: avg_over_time(longwatch_streams{state="stalled"}[2m]) > 0.5
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A source sends no frames. GET /v1/streams gives its name and problem.

      - alert: LongwatchGpuMemoryHigh
        expr: longwatch_gpu_memory_reserved_bytes / longwatch_gpu_memory_total_bytes > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Longwatch holds {{ $value | humanizePercentage }} of {{ $labels.device }}. Lower --budget or --max-streams.
