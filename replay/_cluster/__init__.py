"""A Ray cluster as room for engine workers. Ray itself is imported only on connecting."""
