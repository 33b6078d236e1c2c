"""Pixels and text to embeddings and positions, one file a model family."""
