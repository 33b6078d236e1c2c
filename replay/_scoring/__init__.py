"""A run's results on disk, their figures by each publisher's rule, and the page that compares runs."""
