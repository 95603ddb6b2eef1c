"""What every back end does before it runs: check the arrays, broadcast them, lay out results."""
