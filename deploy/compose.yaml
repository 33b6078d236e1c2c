# Longwatch, Prometheus and Grafana. docs/operations.md explains the variables.
name: longwatch

x-long-running: &long-running
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local  # rotates, which the default driver doesn't

services:
  longwatch:
    <<: *long-running
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        TORCH_INDEX_URL: ${TORCH_INDEX_URL:-}
    init: true
    stop_grace_period: 2m  # to save every stream
    environment:
      LONGWATCH_TOKEN: ${LONGWATCH_TOKEN:?set it to a long random text}
      LONGWATCH_STATE_DIR: /state
      LONGWATCH_UDP_PORTS: ${LONGWATCH_UDP_PORTS:-50000-50019}
      LONGWATCH_ANNOUNCE: ${LONGWATCH_ANNOUNCE:-127.0.0.1}
      # Each of these is passed on if it is set.
      LONGWATCH_ALLOW_HOST:
      LONGWATCH_BUDGET:
      LONGWATCH_DEVICE:
      LONGWATCH_ENCODING:
      LONGWATCH_FPS:
      LONGWATCH_ICE_SERVER:
      LONGWATCH_IDLE_SECONDS:
      LONGWATCH_JOURNAL_MB:
      LONGWATCH_MAX_STREAMS:
      LONGWATCH_MODEL:
      LONGWATCH_MQTT:
      LONGWATCH_NOTIFY:
      LONGWATCH_POLICY:
      LONGWATCH_PRECISION:
      LONGWATCH_SAVE_SECONDS:
      LONGWATCH_SOURCE:
      LONGWATCH_WEBHOOK_SECRET:
      HF_TOKEN:
      TZ:
    ports:
      - ${BIND_ADDRESS:-127.0.0.1}:7860:7860
      - ${BIND_ADDRESS:-127.0.0.1}:${LONGWATCH_UDP_PORTS:-50000-50019}:${LONGWATCH_UDP_PORTS:-50000-50019}/udp
    volumes:
      - models:/models
      - state:/state

  prometheus:
    <<: *long-running
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=30d
    secrets:
      - source: longwatch-token
        mode: 0444  # Prometheus runs as nobody
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    <<: *long-running
    image: grafana/grafana:12.3.3
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:-${LONGWATCH_TOKEN}}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/longwatch.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

secrets:
  longwatch-token:
    environment: LONGWATCH_TOKEN

volumes:
  models:
  state:
  prometheus:
  grafana:
