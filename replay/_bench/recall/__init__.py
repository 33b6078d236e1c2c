"""`longwatch bench recall`: streams with known events, and what each kind of memory recalls of them."""
