"""The calls of an activation. In Python they took 210 ns, which is more than all of np.tanh."""

cimport cython
cimport numpy as cnp

from fastact.backends.cpu.executor cimport Executor
from fastact.dispatch.parameters cimport Parameters, as_operand, read_order

cnp.import_array()


@cython.final
cdef class Executors:
    cdef Executor value, backward, backward_from_output, gated, gated_backward
    cdef tuple grad, value_and_grad

    def __init__(self, made):
        self.value, self.grad, self.value_and_grad = made.value, made.grad, made.value_and_grad
        self.backward, self.backward_from_output = made.backward, made.backward_from_output
        self.gated, self.gated_backward = made.gated, made.gated_backward


@cython.final
@cython.freelist(4)
cdef class Bound:
    """One call's parameters, as they were given and as executors take them."""

    cdef tuple args, numbers, learned
    cdef dict named
    cdef Executors executors

    cdef object run(self, Executor executor, tuple inputs, out):
        return executor.run(inputs + self.learned if self.learned else inputs, self.numbers, out, None)


cdef class Calls:
    cdef Parameters parameters
    cdef dict variants
    cdef Bound defaults
    cdef Bound latest  # a loop passes the same objects each time

    def __init__(self, Parameters parameters not None):
        self.parameters, self.variants = parameters, {}

    cdef Bound bind(self, tuple args, dict named):
        if self.defaults is None:  # not in __init__, which would slow the import
            self.defaults = self.latest = self.bind_afresh((), {})
        cdef Bound bound = self.latest
        if not args and not named:
            return self.defaults
        if self.parameters.one_array and len(args) == 1 and not named:
            bound = Bound.__new__(Bound)  # the executor checks arrays
            bound.executors, bound.numbers = self.defaults.executors, ()
            bound.learned = args if cnp.PyArray_CheckExact(args[0]) else (as_operand(args[0]),)
            return bound
        if identical(args, named, bound.args, bound.named):
            return bound
        bound = self.bind_afresh(args, named)
        if all_immutable(args) and all_immutable(named.values()):
            self.latest = bound
        return bound

    cdef Bound bind_afresh(self, tuple args, dict named):
        cdef Bound bound = Bound.__new__(Bound)
        bound.args, bound.named = args, named
        choices, bound.numbers, bound.learned = self.parameters.read(args, named)
        if choices not in self.variants:
            self.variants.setdefault(choices, Executors(self._executors(choices)))
        bound.executors = self.variants[choices]
        return bound

    def __call__(self, x, *args, bias=None, out=None, **named):
        if is_symbol(x):
            return x._activated(self, 0, args, dict(named, bias=bias, out=out))
        bound = self.bind(args, named)
        return bound.run(bound.executors.value, (as_operand(x), as_operand(bias)), out)

    def grad(self, x, *args, order=1, bias=None, out=None, **named):
        """The derivative of order 1, 2 or 3 at x + bias. It takes the function's parameters too."""
        if is_symbol(x):
            return x._activated(self, read_order(order, 3), args, dict(named, bias=bias, out=out))
        bound = self.bind(args, named)
        executor = <Executor>bound.executors.grad[read_order(order, 3) - 1]
        return bound.run(executor, (as_operand(x), as_operand(bias)), out)

    def value_and_grad(self, x, *args, order=1, bias=None, out=None, **named):
        """f(x + bias) and its derivatives up to `order`, in one pass. `out` is a tuple."""
        if is_symbol(x):
            named = dict(named, bias=bias, out=out)
            return tuple([x._activated(self, n, args, named) for n in range(read_order(order, 3) + 1)])
        bound = self.bind(args, named)
        executor = <Executor>bound.executors.value_and_grad[read_order(order, 3) - 1]
        return bound.run(executor, (as_operand(x), as_operand(bias)), out)

    def backward(self, dy, *, x=None, y=None, bias=None, out=None, **named):
        """dy * f', from exactly one of the input `x` and the output `y`.

        `y` serves where it determines the slope. Once it has saturated, only `x` has the tail.
        With a learned parameter, such as prelu's `alpha=`, it returns `(dx, dalpha)`.
        """
        bound = self.bind((), named)
        if x is not None and y is None:
            inputs = as_operand(x), as_operand(bias), as_operand(dy)
            return bound.run(bound.executors.backward, inputs, out)
        self._require_one_source(x, y, bias)
        self._require_slope_from_output(bound.numbers, named)
        return bound.run(bound.executors.backward_from_output, (as_operand(y), as_operand(dy)), out)


cdef class GatedCalls:
    cdef Calls calls

    def __init__(self, Calls calls not None):
        self.calls = calls

    def __call__(self, gate, up, *args, out=None, **named):
        bound = self.calls.bind(args, named)
        return bound.run(bound.executors.gated, (as_operand(gate), as_operand(up)), out)

    def backward(self, dy, gate, up, *args, out=None, **named):
        """`(dgate, dup)`, in one pass. It takes the activation's parameters, and a tuple as `out`."""
        bound = self.calls.bind(args, named)
        inputs = as_operand(gate), as_operand(up), as_operand(dy)
        return bound.run(bound.executors.gated_backward, inputs, out)


cdef inline bint is_symbol(x) except -1:
    """Whether the call is inside a function that `activation` is tracing."""
    return not cnp.PyArray_CheckExact(x) and hasattr(type(x), "_activated")


cdef inline bint all_immutable(values) except -1:
    for value in values:
        if not (value is None or isinstance(value, (float, int, str))):
            return False
    return True


cdef inline bint identical(tuple args, dict named, tuple old_args, dict old_named) except -1:
    cdef Py_ssize_t index
    if len(args) != len(old_args) or len(named) != len(old_named):
        return False
    for index in range(len(args)):
        if args[index] is not old_args[index]:
            return False
    if not named:
        return True
    for name, value in named.items():
        if old_named.get(name, old_named) is not value:
            return False
    return True
