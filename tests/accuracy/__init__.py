"""The search for the worst errors. `make accuracy` runs all of it, and the tests a sample."""
