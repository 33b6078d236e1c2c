# For `promtool test rules`. Each rule has a server that must set it off, and a near miss that must not.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 15s

tests:
  - name: down, but not restarting
    interval: 1m
    input_series:
      - {series: 'up{job="longwatch", instance="down"}', values: 1 0x5}
      - {series: 'up{job="longwatch", instance="restarting"}', values: 1 1 1 0 1 1}
      - {series: 'up{job="other", instance="other"}', values: 0x6}
    alert_rule_test:
      - alertname: LongwatchDown
        eval_time: 3m30s
        exp_alerts:
          - exp_labels: {severity: critical, job: longwatch, instance: down}
            exp_annotations: {summary: "The server is down, or refuses Prometheus's token."}

  - name: stuck, but not slow
    interval: 1m
    input_series:
      - {series: 'longwatch_worker_step_seconds{instance="stuck"}', values: 0+60x3}
      - {series: 'longwatch_worker_step_seconds{instance="slow"}', values: 40 40 40 70}
    alert_rule_test:
      - alertname: LongwatchWorkerStuck
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: stuck}
            exp_annotations: {summary: One step of the model has run for 3m 0s. Restart the server.}

  - name: failed, but not refused, and not for ever
    interval: 1m
    input_series:
      - {series: 'longwatch_questions_total{outcome="failed"}', values: 0 0 1x20}
      - {series: 'longwatch_questions_total{outcome="refused"}', values: 0+1x22}
    alert_rule_test:
      - alertname: LongwatchAnswersFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, outcome: failed}
            exp_annotations: {summary: An answer has failed. The server's log has the cause.}
      - {alertname: LongwatchAnswersFailing, eval_time: 15m, exp_alerts: []}

  - name: a failed save, but not a good one
    interval: 1m
    input_series:
      - {series: 'longwatch_snapshots_total{outcome="failed"}', values: 0 0 0 1}
      - {series: 'longwatch_snapshots_total{outcome="saved"}', values: 0+1x3}
    alert_rule_test:
      - alertname: LongwatchSavesFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, outcome: failed}
            exp_annotations:
              summary: A stream can't be saved, so a restart would lose what it has seen since. Is the disk full?

  - name: slow to begin, but not one answer in fifty, and not idle
    interval: 1m
    input_series:
      - {series: 'longwatch_time_to_first_token_seconds_bucket{instance="slow", le="5.0"}', values: 0+90x15}
      - {series: 'longwatch_time_to_first_token_seconds_bucket{instance="slow", le="10.0"}', values: 0+100x15}
      - {series: 'longwatch_time_to_first_token_seconds_bucket{instance="slow", le="+Inf"}', values: 0+100x15}
      - {series: 'longwatch_time_to_first_token_seconds_bucket{instance="fine", le="5.0"}', values: 0+98x15}
      - {series: 'longwatch_time_to_first_token_seconds_bucket{instance="fine", le="10.0"}', values: 0+100x15}
      - {series: 'longwatch_time_to_first_token_seconds_bucket{instance="fine", le="+Inf"}', values: 0+100x15}
      - {series: 'longwatch_time_to_first_token_seconds_bucket{instance="idle", le="5.0"}', values: 0x15}
      - {series: 'longwatch_time_to_first_token_seconds_bucket{instance="idle", le="10.0"}', values: 9x15}
      - {series: 'longwatch_time_to_first_token_seconds_bucket{instance="idle", le="+Inf"}', values: 9x15}
    alert_rule_test:
      - {alertname: LongwatchSlowFirstToken, eval_time: 8m, exp_alerts: []}
      - alertname: LongwatchSlowFirstToken
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, instance: slow}
            exp_annotations: {summary: One answer in twenty takes over 7.5 s to begin.}

  - name: slow tokens, but not one answer in fifty
    interval: 1m
    input_series:
      - {series: 'longwatch_time_per_output_token_seconds_bucket{instance="slow", le="0.5"}', values: 0+75x15}
      - {series: 'longwatch_time_per_output_token_seconds_bucket{instance="slow", le="1.0"}', values: 0+100x15}
      - {series: 'longwatch_time_per_output_token_seconds_bucket{instance="slow", le="+Inf"}', values: 0+100x15}
      - {series: 'longwatch_time_per_output_token_seconds_bucket{instance="fine", le="0.5"}', values: 0+98x15}
      - {series: 'longwatch_time_per_output_token_seconds_bucket{instance="fine", le="1.0"}', values: 0+100x15}
      - {series: 'longwatch_time_per_output_token_seconds_bucket{instance="fine", le="+Inf"}', values: 0+100x15}
    alert_rule_test:
      - alertname: LongwatchSlowTokens
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, instance: slow}
            exp_annotations: {summary: One answer in twenty takes over 0.9 s a token.}

  - name: stalled, even with moments of life, but not a hiccup
    interval: 15s
    input_series:
      - {series: 'longwatch_streams{instance="frozen", state="stalled"}', values: 0x8 1 1 1 0 1 1 1 0 1 1 1 0}
      - {series: 'longwatch_streams{instance="hiccup", state="stalled"}', values: 0x13 1 1 1 0x4}
      - {series: 'longwatch_streams{instance="hiccup", state="idle"}', values: 3x21}
    alert_rule_test:
      - alertname: LongwatchStreamStalled
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, instance: frozen, state: stalled}
            exp_annotations: {summary: A source sends no frames. GET /v1/streams gives its name and problem.}

  - name: a full GPU, but not a larger one that holds as much
    interval: 1m
    input_series:
      - {series: 'longwatch_gpu_memory_reserved_bytes{device="cuda:0"}', values: 19x6}
      - {series: 'longwatch_gpu_memory_total_bytes{device="cuda:0"}', values: 20x6}
      - {series: 'longwatch_gpu_memory_reserved_bytes{device="cuda:1"}', values: 19x6}
      - {series: 'longwatch_gpu_memory_total_bytes{device="cuda:1"}', values: 24x6}
    alert_rule_test:
      - {alertname: LongwatchGpuMemoryHigh, eval_time: 4m, exp_alerts: []}
      - alertname: LongwatchGpuMemoryHigh
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, device: "cuda:0"}
            exp_annotations: {summary: "Longwatch holds 95% of cuda:0. Lower --budget or --max-streams."}

  - name: a destination that stays dead, but not one that recovers
    interval: 1m
    input_series:
      - {series: 'longwatch_destinations_failing{kind="webhook"}', values: 0 1x7}
      - {series: 'longwatch_destinations_failing{kind="mqtt"}', values: 0 1 1 0 1 1 1 1}
    alert_rule_test:
      - {alertname: LongwatchDeliveriesFailing, eval_time: 5m, exp_alerts: []}
      - alertname: LongwatchDeliveriesFailing
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, kind: webhook}
            exp_annotations:
              summary: Alerts don't reach a webhook destination. `longwatch status` gives its name and problem.

  - name: an alert that is dropped or unsaved, but not one that is tried again
    interval: 1m
    input_series:
      - {series: 'longwatch_deliveries_total{kind="notify", outcome="dropped"}', values: 0 0 1x20}
      - {series: 'longwatch_deliveries_total{kind="mqtt", outcome="failed"}', values: 0+1x20}
      - {series: longwatch_alert_save_failures_total, values: 0 0 1x20}
    alert_rule_test:
      - alertname: LongwatchDeliveriesDropped
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, kind: notify, outcome: dropped}
            exp_annotations:
              summary: An alert for a notify destination was given up. GET /v1/alerts may still list it.
      - alertname: LongwatchAlertSavesFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Alerts can't be saved, so a restart would lose them. Is the disk full?"}
      - {alertname: LongwatchDeliveriesDropped, eval_time: 15m, exp_alerts: []}
      - {alertname: LongwatchAlertSavesFailing, eval_time: 15m, exp_alerts: []}

  - name: watches that keep missing frames, but not one busy minute
    interval: 1m
    input_series:
      - {series: 'longwatch_frames_unchecked_total{instance="slow"}', values: 0+3x20}
      - {series: 'longwatch_frames_unchecked_total{instance="burst"}', values: 0 40x19}
    alert_rule_test:
      - {alertname: LongwatchFramesUnchecked, eval_time: 9m, exp_alerts: []}
      - alertname: LongwatchFramesUnchecked
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, instance: slow}
            exp_annotations:
              summary: Watches keep falling behind, and can miss visits. `longwatch status` names the stream.
