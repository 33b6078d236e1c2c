# Add this file to compose.yaml to have Longwatch read longwatch.toml from this folder.
services:
  longwatch:
    environment:
      LONGWATCH_CONFIG: /etc/longwatch.toml
    volumes:
      - type: bind
        source: ./longwatch.toml
        target: /etc/longwatch.toml
        read_only: true
        bind:
          create_host_path: false  # or Docker makes a folder in place of a missing file
