global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: longwatch
    authorization:
      credentials_file: /run/secrets/longwatch-token
    static_configs:
      - targets: ["longwatch:7860"]
