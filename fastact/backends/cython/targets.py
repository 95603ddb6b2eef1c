"""The instruction sets that the loops are built for, best first."""

from typing import NamedTuple


class Target(NamedTuple):
    needs: tuple[str, ...]
    """As NumPy names them. Any at all make it an x86-64 target."""
    unix_flags: tuple[str, ...]
    msvc_flags: tuple[str, ...]


TARGETS = {
    "avx512": Target(
        ("AVX512_SKX",), ("-march=skylake-avx512", "-mprefer-vector-width=512"), ("/arch:AVX512",)
    ),
    "avx2": Target(("AVX2", "FMA3"), ("-mavx2", "-mfma", "-mtune=skylake"), ("/arch:AVX2",)),
    "baseline": Target((), (), ()),
}

# Nothing is fused unless a formula says so. The last two let loops with selects vectorise.
UNIX_FLAGS = ("-O3", "-g0", "-ffp-contract=off", "-fno-trapping-math", "-fno-math-errno")
# Unroll four times and interleave, to hide latency. Long loops gain 10 to 25%.
GCC_LOOP_FLAGS = (
    "-funroll-loops",
    "-fschedule-insns",
    "-fsched-pressure",
    "--param=max-unroll-times=4",
    "--param=max-unrolled-insns=800",
    "--param=max-average-unrolled-insns=800",
)
MSVC_FLAGS = ("/O2", "/fp:precise")
