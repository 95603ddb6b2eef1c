"""Kernels for NVIDIA GPUs, compiled by numba-cuda and launched through the driver."""
