"""Arrays as users really have them, and every way to call a function on them."""

import tempfile

import numpy as np

import fastact as fa
from tests.references import VARIANTS, Setting

# Empty, shorter than a register, around a step of the loop, short rows, and several tiles.
SHAPES = [(), (0,), (3, 0, 2), (1,), (65,), (700, 3), (5, 131), (3, 4, 5, 6), (2, 4500), (67, 100)]

# From a square array: two inputs, and an output that overlaps one without being it.
OVERLAPS = [
    lambda z: (z[:-1], z[:-1], z[1:]),
    lambda z: (z[1:], z[1:], z[:-1]),
    lambda z: (z, z, z[::-1, ::-1]),
    lambda z: (z, z.T, z),
    lambda z: (z.T, z, z),
    lambda z: (z, z[0], z),
    lambda z: (z, z[:, :1], z),
    lambda z: (np.broadcast_to(z[0], z.shape), z, z),
]


def hard_inputs(setting, dtype, rng):
    """The middle, both tails down through the subnormal results, every scale, and the edges."""
    info = np.finfo(dtype)
    underflow = -np.log(float(info.smallest_subnormal))
    numbers = [v for v in setting.parameters.values() if not isinstance(v, str)]
    numbers += [1, np.log(float(info.max)), *setting.reference.kinks]
    sizes = np.concatenate([
        rng.uniform(0, 6, 250),
        rng.uniform(0, 2.1 * underflow, 60),
        *(rng.uniform(0.8, 1.06, 25) * edge for edge in underflow / np.array([1, 2, 1.702])),
        rng.uniform(0.5, 1.06, 60) * np.sqrt(2 * underflow),
        2.0 ** rng.uniform(info.minexp - info.nmant, info.maxexp - 1, 60),
        np.arange(1, 30, 2) * np.log(2) / 2,
    ])  # fmt: skip
    with np.errstate(over="ignore"):
        edges = np.array([0, info.smallest_subnormal, info.max, np.inf, *numbers], dtype)
        stretched = sizes * setting.stretch
        sizes = np.concatenate([stretched.astype(dtype), edges, np.nextafter(edges, 0)])
    return np.concatenate([sizes, -sizes])


def layouts(a):
    """Yields (name, array): writeable arrays equal to `a`, in every layout."""

    def inside(shape, key):
        view = np.full(shape, 77, a.dtype)[(*key, ...)]
        view[...] = a
        return view

    def swapped(array):
        return array.astype(array.dtype.newbyteorder())

    yield "C", a.copy()
    yield "Fortran", a.copy("F")
    yield "sliced", inside([n + 3 for n in a.shape], [slice(1, -2)] * a.ndim)
    yield "strided", inside([2 * n for n in a.shape], [slice(None, None, 2)] * a.ndim)
    yield "reversed", inside(a.shape, [slice(None, None, -1)] * a.ndim)
    yield "big-endian", swapped(a)
    if a.ndim >= 2:
        yield "rolled", np.moveaxis(np.moveaxis(a, 0, -1).copy(), -1, 0)
        yield "big-endian, Fortran and upside down", swapped(a[::-1].copy("F"))[::-1]
    unaligned = np.ndarray(a.shape, a.dtype, bytearray(a.nbytes + 1), offset=1)
    unaligned[...] = a
    yield "unaligned", unaligned
    records = np.zeros(a.shape, [("tag", "u1"), ("value", a.dtype)])
    records["value"] = a
    yield "field of a record", records["value"]
    if a.size and a.ndim:
        with tempfile.TemporaryFile() as file:
            mapped = np.memmap(file, a.dtype, "w+", shape=a.shape)
            mapped[...] = a
            yield "memory-mapped", mapped


def broadcast_shapes(shape):
    """Shapes that broadcast to this one: suffixes, and those with 1 on one axis or the rest."""
    axes = range(len(shape))
    return sorted(
        {shape[i:] for i in range(len(shape) + 1)}
        | {tuple(1 if i == j else shape[j] for j in axes) for i in axes}
        | {tuple(shape[j] if i == j else 1 for j in axes) for i in axes}
    )


def ways(function, row):
    """Yields a function of one row, through each kind of loop."""
    yield function(row, axis=-1)
    for copies in (3, 70) if row.size < 10_000 else (3, 17):
        yield function(np.tile(row, (copies, 1)), axis=-1)[-1]
        yield function(np.tile(row[:, None], copies), axis=0)[..., -1]


class Call:
    """One call form, as `call(x, other, out)` that returns a tuple. `other` is the bias or dy."""

    def __init__(self, name, function, outputs=1, elementwise=True):
        self.name, self.function = name, function
        self.outputs, self.elementwise = outputs, elementwise

    def __str__(self):
        return self.name

    def __call__(self, x, other, out=None):
        results = self.function(x, other, out if self.outputs > 1 or out is None else out[0])
        return results if self.outputs > 1 else (results,)

    def check(self, results, expected, note=""):
        for result, clean in zip(results, expected, strict=True):
            assert np.shape(result) == np.shape(clean), note
            assert result.dtype.type == clean.dtype.type, note
            if self.elementwise:
                assert np.asarray(result, clean.dtype).tobytes() == clean.tobytes(), note
            else:  # a sum follows the order of memory
                error = 8 * np.finfo(clean.dtype).eps * np.abs(clean).max(initial=1)
                np.testing.assert_allclose(result, clean, rtol=0, atol=error, err_msg=str(note))


def _calls_of(setting):
    f, p = setting.function, setting.parameters

    def backward(x, dy, out):
        if f is fa.prelu:
            return f.backward(dy, x=x, out=(out, None))[0]
        return f.backward(dy, x=x, out=out, **p)

    yield Call(f"{setting}", lambda x, _, out: f(x, out=out, **p))
    yield Call(f"{setting}.grad", lambda x, b, out: f.grad(x, bias=b, out=out, **p))
    yield Call(f"{setting}.both", lambda x, b, out: f.value_and_grad(x, bias=b, out=out, **p), 2)
    yield Call(f"{setting}.backward", backward)
    if setting.has_slope_from_output:
        yield Call(f"{setting}.backward_y", lambda y, dy, out: f.backward(dy, y=y, out=out, **p))


def _row_calls(f, axis):
    def rows(x):
        return axis if x.shape else None

    forms = {
        "": lambda x, bias, out: f(x, rows(x), bias=bias, out=out),
        ".backward": lambda x, dy, out: f.backward(dy, x=x, axis=rows(x), out=out),
        ".backward_y": lambda y, dy, out: f.backward(dy, y=y, axis=rows(y), out=out),
    }
    return [Call(f"{f.__name__}{k}-axis={axis}", v, elementwise=False) for k, v in forms.items()]


_OTHER_CALLS = [
    Call("prelu-alpha", lambda x, alpha, out: fa.prelu(x, alpha, out=out)),
    Call("swiglu", lambda gate, up, out: fa.swiglu(gate, up, out=out)),
    Call("swiglu.backward", lambda gate, up, out: fa.swiglu.backward(up, gate, up, out=out), 2),
    Call(
        "sigmoid_loss", lambda x, t, out: fa.sigmoid_cross_entropy.value_and_grad(x, t, out=out), 2
    ),
    *(call for axis in (-1, 0, None) for call in _row_calls(fa.softmax, axis)),
    *_row_calls(fa.log_softmax, -1),
]
CALLS = [*(call for setting in VARIANTS for call in _calls_of(setting)), *_OTHER_CALLS]
# One of each shape of call. How memory is reached does not depend on the formula.
SOME_CALLS = [*_calls_of(Setting("elu", {})), *_OTHER_CALLS]
