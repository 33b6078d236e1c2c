"""The parts of deploy/soak.py."""
