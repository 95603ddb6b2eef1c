"""With FASTACT_BENCH_SAMPLE set, each benchmark runs on a case or two, to show that it works."""

import os

IS_SAMPLE = bool(os.environ.get("FASTACT_BENCH_SAMPLE"))


def some(choices):
    return list(choices)[:1] if IS_SAMPLE else list(choices)


def tracked(unit, **parameters):
    """asv takes a rise for a regression, so every figure is a time or a ratio of times."""

    def describe(method):
        method.unit = unit
        method.param_names, method.params = list(parameters), list(map(list, parameters.values()))
        return method

    return describe
