PYTHON ?= python3
GPU_TYPES ?= float32 bfloat16 float16 float64
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest -q -n 2 --dist worksteal
# The formulas are compiled too, into the Cython back end's loops.
COMPILED := $(shell find fastact -name '*.pyx' -o -name '*.px[di]') \
	$(wildcard fastact/expr/*.py fastact/catalogue/*.py fastact/forms/*.py fastact/custom/*.py) \
	$(wildcard fastact/backends/cython/*.py)

define sanitized
	rm -rf build/$(1) && mkdir -p build/$(1)
	cp -r fastact tests conftest.py setup.py pyproject.toml README.md LICENSE build/$(1)
	cd build/$(1) && CFLAGS=-fsanitize=$(1) LDFLAGS=-fsanitize=$(1) \
		"$(CURDIR)/$(BIN)/python" setup.py --quiet build_ext --inplace --force
	cd build/$(1) && FASTACT_BACKEND=cython ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS=halt_on_error=1 \
		OPENBLAS_NUM_THREADS=1 setarch -R env LD_PRELOAD=$$($(CC) -print-file-name=lib$(2).so) \
		"$(CURDIR)/$(BIN)/python" -m pytest -q -s -k "not (limits or idle or njit or script)" $(3)
endef

.PHONY: demo test thorough lint docs benchmarks accuracy sanitize gpu-check clean
.SECONDARY:

demo: .venv/built
	$(BIN)/python -m fastact bench

test: .venv/built .venv/extra-test
	$(PYTEST)
	FASTACT_BACKEND=cython $(PYTEST) --ignore tests/dispatch/test_jit.py tests/catalogue tests/dispatch \
		tests/backends/test_layouts.py tests/backends/test_lookup.py tests/backends/test_memory.py \
		tests/backends/test_threads.py tests/containers tests/guide/test_diagnosis.py tests/stress

thorough: .venv/built .venv/extra-test
	$(PYTEST) -m "(thorough or huge) and not gpu"

lint: .venv/built .venv/extra-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

docs: .venv/extra-docs
	$(BIN)/mkdocs build --strict

# The asv suite on the working tree, beside every peer. OpenBLAS is left to pick its own kernels.
benchmarks: .venv/built .venv/extra-bench
	$(BIN)/asv machine --yes
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/asv run --python=same --show-stderr $(ASV_FLAGS)

# Every float32 input, and a million points against mpmath, for each function.
accuracy: .venv/built .venv/extra-test
	$(BIN)/python -m tests.accuracy

# Each builds a copy of its own. The Cython back end runs, because its loops are instrumented too.
sanitize: .venv/built .venv/extra-test
	$(call sanitized,address,asan,tests/backends/test_layouts.py tests/stress/test_properties.py \
		tests/backends/test_lookup.py tests/backends/test_threads.py tests/catalogue/test_losses.py \
		tests/custom/test_decorator.py tests/backends/test_tall_arrays.py)
	$(call sanitized,thread,tsan,tests/backends/test_threads.py tests/backends/test_lookup.py)

# Uses $(PYTHON) as it is, with no download. It needs the test and build packages, CuPy and PyTorch.
gpu-check:
	$(PYTHON) setup.py --quiet build_ext --inplace
	$(PYTHON) -m pytest -q tests/cuda -m gpu
	for tool in memcheck racecheck synccheck; do \
		compute-sanitizer --tool $$tool --error-exitcode 1 --report-api-errors no \
			$(PYTHON) -m tests.cuda.sanitize || exit; \
	done
	for dtype in $(GPU_TYPES); do \
		$(PYTHON) -m fastact bench --gpu --dtype $$dtype || exit; \
	done

clean:
	rm -rf .venv .asv build *.egg-info
	find fastact -name '*.so' -delete

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/built: pyproject.toml setup.py $(COMPILED) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

# By name, pip takes the extras of the package that is installed, and does not build it again.
.venv/extra-%: pyproject.toml | .venv/built
	$(BIN)/pip install --quiet "fastact[$*]"
	touch $@
