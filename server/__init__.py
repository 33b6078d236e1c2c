"""Live sources, the HTTP API, the page and the metrics."""
