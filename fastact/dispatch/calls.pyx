"""The calls of an activation. In Python they took 210 ns, which is more than all of np.tanh."""

from fastact.backends.cpu.executor cimport Executor
from fastact.dispatch.parameters cimport Parameters, as_operand

from fastact.dispatch.arrays import adapt

cdef enum Call:  # in the order of `forms.ElementwiseForms`
    VALUE, GRAD, VALUE_AND_GRAD, BACKWARD, BACKWARD_FROM_OUTPUT


cdef class Calls:
    cdef Parameters parameters
    cdef dict variants
    cdef tuple defaults
    cdef tuple latest  # args, named and their binding: a loop passes the same objects each time

    def __init__(self, Parameters parameters not None):
        self.parameters, self.variants = parameters, {}
        self.defaults = self.bind_afresh((), {})
        self.latest = (), {}, self.defaults

    cdef tuple bind(self, tuple args, dict named):
        """The executors, numbers and learned arrays of one call."""
        if not args and not named:
            return self.defaults
        if self.parameters.learned and len(args) == 1 and not named:  # it has no other parameter
            return self.defaults[0], (), (as_operand(args[0]),)
        if identical(args, named, <tuple>self.latest[0], <dict>self.latest[1]):
            return <tuple>self.latest[2]
        cdef tuple bound = self.bind_afresh(args, named)
        if all_immutable(args) and all_immutable(named.values()):
            self.latest = args, named, bound
        return bound

    cdef tuple bind_afresh(self, tuple args, dict named):
        choices, numbers, learned = self.parameters.read(args, named)
        executors = self.variants.get(choices)
        if executors is None:
            made = tuple([Executor(form, adapt) for form in self._forms(choices)])
            executors = self.variants.setdefault(choices, made)
        return executors, numbers, learned

    cdef object run(self, Call call, tuple bound, tuple inputs, out):
        executor = <Executor>(<tuple>bound[0])[<int>call]
        return executor.run(inputs + <tuple>bound[2], <tuple>bound[1], out, None)

    def __call__(self, x, *args, bias=None, out=None, **named):
        return self.run(VALUE, self.bind(args, named), (as_operand(x), as_operand(bias)), out)

    def grad(self, x, *args, order=1, bias=None, out=None, **named):
        """f'(x + bias). It takes the function's own parameters too."""
        check_order(order)
        return self.run(GRAD, self.bind(args, named), (as_operand(x), as_operand(bias)), out)

    def value_and_grad(self, x, *args, order=1, bias=None, out=None, **named):
        """f(x + bias) and f'(x + bias), in one pass. `out` is a tuple of two."""
        check_order(order)
        inputs = as_operand(x), as_operand(bias)
        return self.run(VALUE_AND_GRAD, self.bind(args, named), inputs, out)

    def backward(self, dy, *, x=None, y=None, bias=None, out=None, **named):
        """dy * f', from exactly one of the input `x` and the output `y`.

        `y` serves where it determines the slope. Once it has saturated, only `x` has the tail.
        """
        cdef tuple bound = self.bind((), named)
        if x is not None and y is None:
            return self.run(BACKWARD, bound, (as_operand(x), as_operand(bias), as_operand(dy)), out)
        self._require_one_source(x, y, bias)
        self._require_slope_from_output(bound[1], named)
        return self.run(BACKWARD_FROM_OUTPUT, bound, (as_operand(y), as_operand(dy)), out)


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
    for name, value in named.items():
        if old_named.get(name, old_named) is not value:
            return False
    return True


cdef inline int check_order(order) except -1:
    if order != 1:
        raise ValueError(f"order is {order!r}, but must be 1")
    return 0
