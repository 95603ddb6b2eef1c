"""CPU kernels that need no JIT: loops generated from the formulas when the package builds."""
