"""Video files as timed frames or a WebRTC sender, and the benchmarks that replay them."""
