"""Any views of one buffer give what clean copies give, or are refused with nothing written."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from tests.awkward import SOME_CALLS

BYTES = 1 << 20
TYPES = st.sampled_from(["f4", "f4", "f4", ">f4", "f8", "f8", "f2", "i2", "?"]).map(np.dtype)


@st.composite
def views(draw, shape, dtype):
    """A description of an array in the buffer: any order of axes, any steps, and any start."""
    strides, span = [0] * len(shape), dtype.itemsize
    for axis in draw(st.permutations(range(len(shape)))):
        strides[axis] = span * draw(st.sampled_from([1, 1, 1, 1, 1, -1, 2, 0]))
        span = max(abs(strides[axis]) * shape[axis], span) + draw(st.sampled_from([0, 0, 8]))
    start = BYTES // 2 + draw(st.sampled_from([0, 0, 8, 64, 4096, 1]))
    return {"shape": shape, "dtype": dtype, "offset": start, "strides": strides}


@st.composite
def calls(draw):
    call = draw(st.sampled_from(SOME_CALLS))
    shape = draw(arrays.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=9))
    shape = tuple(draw(st.permutations([*shape, draw(st.integers(1, 70))])))
    other = draw(
        arrays.broadcastable_shapes(shape, max_dims=len(shape), min_side=1, max_side=1)
        | st.just(shape)
    )
    dtype = draw(TYPES)
    x, other = draw(views(shape, dtype)), draw(views(other, draw(TYPES)))
    result = dtype if dtype.kind == "f" else np.dtype(float)
    outs = st.sampled_from([x, other]) | views(shape, result) | views(shape, result) | st.none()
    return call, x, other, [draw(outs) for _ in range(call.outputs)]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(calls())
def test_any_call(drawn):
    call, *described, outs = drawn
    # Read as any type, from any start, these bytes are modest numbers.
    memory = np.random.default_rng(0).integers(0x3C, 0x40, BYTES, np.uint8)
    x, other, *outs = (view and np.ndarray(buffer=memory, **view) for view in (*described, *outs))
    expected = call(*(np.array(a, a.dtype.newbyteorder("="), order="C") for a in (x, other)))
    before = memory.copy()
    try:
        results = call(x, other, tuple(outs))
    except (TypeError, ValueError) as error:
        results, message = None, str(error)
    if results is None:
        assert message.startswith("out")
    else:
        call.check(results, expected)
        for out in outs:  # nothing else is written
            if out is not None:
                out[...] = np.ndarray(
                    out.shape, out.dtype, before, out.ctypes.data - memory.ctypes.data, out.strides
                )
    assert np.array_equal(memory, before)
