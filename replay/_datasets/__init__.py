"""Benchmarks: each publisher's files read into one form, the part to run, and the papers' protocols."""
