"""CPU kernels as explicit vector code, compiled by Numba on first use."""
