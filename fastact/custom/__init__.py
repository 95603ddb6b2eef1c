"""`@fa.activation`: from a function in NumPy to a formula like the catalogue's."""
