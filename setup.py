"""Builds the compiled modules. Everything else about the package is in pyproject.toml."""

import os
import subprocess
import sys
import sysconfig
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

# Read the formulas without running fastact/__init__.py, which needs what is built here.
package = sys.modules["fastact"] = ModuleType("fastact")
package.__path__ = [str(Path(__file__).resolve().parent / "fastact")]
targets = import_module("fastact.backends.cython.targets")

platform = sysconfig.get_platform()
is_msvc, is_x86 = platform.startswith("win"), platform.endswith(("x86_64", "amd64"))
flags = list(targets.MSVC_FLAGS if is_msvc else targets.UNIX_FLAGS)
compiler = os.environ.get("CC") or sysconfig.get_config_var("CC")
is_gcc = not is_msvc and "Free Software Foundation" in subprocess.getoutput(f"{compiler} --version")


def generated(name, text):
    """Left alone if it is unchanged, so that nothing is rebuilt."""
    path = Path("build", "generated", name)
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return str(path)


text = import_module("fastact.backends.cython.generate").module_text()
loops, *extensions = cythonize(
    [
        Extension("fastact.backends.cython.loops", [generated("loops.pyx", text)]),
        Extension(
            "*",
            ["fastact/**/*.pyx"],
            include_dirs=[numpy.get_include()],
            define_macros=[
                ("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"),
                ("NPY_TARGET_VERSION", "NPY_2_0_API_VERSION"),
            ],
            extra_compile_args=flags,
        ),
    ],
    build_dir="build",
    compiler_directives={
        "auto_pickle": False,
        "boundscheck": False,
        "cdivision": True,
        "wraparound": False,
    },
)


def loops_for(name, target):
    """The same C, under a name of its own."""
    source = f'#define PyInit_loops PyInit_loops_{name}\n#include "loops.c"\n'
    own = target.msvc_flags if is_msvc else target.unix_flags
    unrolls = is_gcc and (target.needs or not is_x86)  # with no FMA, the loops wait for calls
    return Extension(
        f"{loops.name}_{name}",
        [generated(f"loops_{name}.c", source)],
        depends=loops.sources,
        include_dirs=[str(Path(loops.sources[0]).parent)],
        extra_compile_args=[*flags, *own, *(targets.GCC_LOOP_FLAGS if unrolls else ())],
    )


setup(
    ext_modules=[
        *(loops_for(name, t) for name, t in targets.TARGETS.items() if is_x86 or not t.needs),
        *extensions,
    ],
    options={"build_ext": {"parallel": os.cpu_count()}},
)
