"""The `longwatch` command: argument parsing only."""
