"""`longwatch bench speed`: Longwatch beside its baselines and the machine's own limits, in one run."""
