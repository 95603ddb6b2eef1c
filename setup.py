"""Builds the compiled modules. Everything else about the package is in pyproject.toml."""

import os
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
loops = import_module("fastact.backends.cython.generate").module_text()

platform = sysconfig.get_platform()
is_msvc = platform.startswith("win")


def loops_for(name, target):
    source = Path("build", "generated", f"loops_{name}.pyx")
    if not source.exists() or source.read_text() != loops:
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(loops)
    flags = (
        targets.MSVC_FLAGS + target.msvc_flags
        if is_msvc
        else targets.UNIX_FLAGS + target.unix_flags
    )
    return Extension(
        f"fastact.backends.cython.{source.stem}", [str(source)], extra_compile_args=list(flags)
    )


extensions = [
    loops_for(name, target)
    for name, target in targets.TARGETS.items()
    if not target.needs or platform.endswith(("x86_64", "amd64"))
]
extensions.append(
    Extension(
        "*",
        ["fastact/**/*.pyx"],
        include_dirs=[numpy.get_include()],
        define_macros=[
            ("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"),
            ("NPY_TARGET_VERSION", "NPY_2_0_API_VERSION"),
        ],
        extra_compile_args=list(targets.MSVC_FLAGS if is_msvc else targets.UNIX_FLAGS),
    )
)
directives = {"auto_pickle": False, "boundscheck": False, "cdivision": True, "wraparound": False}

setup(
    ext_modules=cythonize(extensions, build_dir="build", compiler_directives=directives),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
