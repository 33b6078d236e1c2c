"""The built-in benchmarks, which need no data set. Importing them loads torch."""
