apiVersion: 1

providers:
  - name: longwatch
    type: file
    options:
      path: /etc/grafana/dashboards
