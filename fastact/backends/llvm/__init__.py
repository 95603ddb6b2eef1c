"""LLVM IR that the CPU and the CUDA kernels share."""
