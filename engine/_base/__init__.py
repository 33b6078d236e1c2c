"""The options, errors and plain data that every folder and package shares. Nothing here needs torch."""
