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
    "avx2": Target(("AVX2", "FMA3"), ("-mavx2", "-mfma"), ("/arch:AVX2",)),
    "baseline": Target((), (), ()),
}

# Nothing is fused unless a formula says so. The last two let loops with selects vectorise.
UNIX_FLAGS = ("-O3", "-g0", "-ffp-contract=off", "-fno-trapping-math", "-fno-math-errno")
MSVC_FLAGS = ("/O2", "/fp:precise")
