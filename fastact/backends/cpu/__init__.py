"""The executor: it checks NumPy arrays, allocates results and walks a kernel over them."""
