"""A stream as a file. docs/state.md describes the format, which every later release must read."""
