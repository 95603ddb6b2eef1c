"""Builds the executor and the calls. Everything else about the package is in pyproject.toml."""

import os

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

compiled = Extension(
    "*",
    ["fastact/**/*.pyx"],
    include_dirs=[numpy.get_include()],
    define_macros=[
        ("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"),
        ("NPY_TARGET_VERSION", "NPY_2_0_API_VERSION"),
    ],
)
directives = {
    "auto_pickle": False,
    "boundscheck": False,
    "cdivision": True,
    "wraparound": False,
}

setup(
    ext_modules=cythonize([compiled], build_dir="build", compiler_directives=directives),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
