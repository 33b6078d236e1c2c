"""A question's way to its tokens."""
