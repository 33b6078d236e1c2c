"""Video files as upright, timed pictures."""
