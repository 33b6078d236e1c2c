"""The language model on its device: what every family and every stream shares."""
