"""`make test` runs these on both CPU back ends."""
