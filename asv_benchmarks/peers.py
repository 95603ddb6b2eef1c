"""fastact beside its peers, a class for each table. They take turns in one process."""

import math
import sys
from statistics import geometric_mean

from fastact.bench import peers
from fastact.bench.matrix import tables
from fastact.bench.timing import best_peer, level_the_field, race

from .common import IS_SAMPLE, some, tracked

SHARE = "of the best peer's time"


def share(times):
    best = best_peer(times)
    return 1 / best[1] if best else math.nan


def _benchmarks(title, threads=1):
    table = tables()[title]
    rows, columns = some(table.rows), some(table.columns)

    class Benchmarks:
        timeout = 3600

        def measure(self):
            if IS_SAMPLE and title != "value":  # each takes seconds to import, and once will do
                sys.modules.update(dict.fromkeys(["torch", "jax", "onnx"]))
            level_the_field(threads)
            return {
                (row, column): race(case)
                for row in rows
                for column, case in zip(columns, table.rows[row], strict=False)
            }

        @tracked(
            "ns per element", row=rows, column=columns, library=some(["fastact", *peers.NAMES])
        )
        def track_time(self, results, row, column, library):
            return results[row, column].get(library, math.nan)

        @tracked(SHARE, row=rows, column=columns)
        def track_share(self, results, row, column):
            return share(results[row, column])

        @tracked(SHARE)
        def track_mean_share(self, results):
            ratios = [best[1] for best in map(best_peer, results.values()) if best]
            return 1 / geometric_mean(ratios) if ratios else math.nan

    return Benchmarks


# asv tells caches apart by the line that their setup_cache is on.


class Value(_benchmarks("value")):
    def setup_cache(self):
        return self.measure()


class ValueAndGrad(_benchmarks("value_and_grad")):
    def setup_cache(self):
        return self.measure()


class Backward(_benchmarks("backward")):
    def setup_cache(self):
        return self.measure()


class Types(_benchmarks("types")):
    def setup_cache(self):
        return self.measure()


class Rows(_benchmarks("rows")):
    def setup_cache(self):
        return self.measure()


class RowsBackward(_benchmarks("rows_backward")):
    def setup_cache(self):
        return self.measure()


class EarlyAxes(_benchmarks("early_axes")):
    def setup_cache(self):
        return self.measure()


class Fusions(_benchmarks("fusions")):
    def setup_cache(self):
        return self.measure()


class Cliffs(_benchmarks("cliffs")):
    def setup_cache(self):
        return self.measure()


class CliffsBackward(_benchmarks("cliffs_backward")):
    def setup_cache(self):
        return self.measure()


class Sizes(_benchmarks("sizes")):
    def setup_cache(self):
        return self.measure()


class Batches(_benchmarks("batches")):
    def setup_cache(self):
        return self.measure()


class Cython(_benchmarks("cython")):
    def setup_cache(self):
        return self.measure()


class CythonRows(_benchmarks("cython_rows")):
    def setup_cache(self):
        return self.measure()


class TwoThreads(_benchmarks("value_and_grad", threads=2)):
    def setup_cache(self):
        return self.measure()
