"""The calls of an activation. In Python they took 210 ns, which is more than all of np.tanh."""

cimport cython

from fastact.backends.cpu.executor cimport Executor
from fastact.dispatch.parameters cimport Parameters, as_operand

from fastact.dispatch.arrays import adapt


@cython.final
cdef class Executors:
    cdef Executor value, grad, value_and_grad, backward, backward_from_output

    def __init__(self, forms):
        self.value, self.grad = Executor(forms.value, adapt), Executor(forms.grad, adapt)
        self.value_and_grad = Executor(forms.value_and_grad, adapt)
        self.backward = Executor(forms.backward, adapt)
        self.backward_from_output = Executor(forms.backward_from_output, adapt)


@cython.final
@cython.freelist(4)
@cython.no_gc
cdef class Bound:
    """One call's parameters, as they were given and as executors take them."""

    cdef tuple args, numbers, learned
    cdef dict named
    cdef Executors executors

    cdef object run(self, Executor executor, tuple inputs, out):
        return executor.run(inputs + self.learned, self.numbers, out, None)


cdef class Calls:
    cdef Parameters parameters
    cdef dict variants
    cdef Bound defaults
    cdef Bound latest  # a loop passes the same objects each time

    def __init__(self, Parameters parameters not None):
        self.parameters, self.variants = parameters, {}
        self.defaults = self.latest = self.bind_afresh((), {})

    cdef Bound bind(self, tuple args, dict named):
        cdef Bound bound = self.latest
        if not args and not named:
            return self.defaults
        if self.parameters.one_array and len(args) == 1 and not named:
            bound = Bound.__new__(Bound)  # the executor checks arrays
            bound.executors, bound.numbers = self.defaults.executors, ()
            bound.learned = (as_operand(args[0]),)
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
            self.variants.setdefault(choices, Executors(self._forms(choices)))
        bound.executors = self.variants[choices]
        return bound

    def __call__(self, x, *args, bias=None, out=None, **named):
        bound = self.bind(args, named)
        return bound.run(bound.executors.value, (as_operand(x), as_operand(bias)), out)

    def grad(self, x, *args, order=1, bias=None, out=None, **named):
        """f'(x + bias). It takes the function's own parameters too."""
        check_order(order)
        bound = self.bind(args, named)
        return bound.run(bound.executors.grad, (as_operand(x), as_operand(bias)), out)

    def value_and_grad(self, x, *args, order=1, bias=None, out=None, **named):
        """f(x + bias) and f'(x + bias), in one pass. `out` is a tuple of two."""
        check_order(order)
        bound = self.bind(args, named)
        return bound.run(bound.executors.value_and_grad, (as_operand(x), as_operand(bias)), out)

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


cdef inline int check_order(order) except -1:
    if order != 1:
        raise ValueError(f"order is {order!r}, but must be 1")
    return 0
