"""Turns replies into figures: by each publisher's rule, strictly, and against the clock."""
