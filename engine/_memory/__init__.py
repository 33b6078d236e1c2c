"""What a stream holds: keys and values, their positions, and the moments that they came from."""
