"""Conditions that are checked on each new frame."""
