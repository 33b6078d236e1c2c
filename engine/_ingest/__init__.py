"""A frame's way into memory."""
