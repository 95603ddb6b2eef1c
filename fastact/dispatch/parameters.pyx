"""Check the parameters of a call against those that its formula declares."""

cimport cython
from libc.math cimport INFINITY

import inspect
from numbers import Integral, Real

import numpy as np

from fastact.catalogue.definition import Choice, Learned, Scalar

cdef object asarray = np.asarray
cdef object FIRST = 1  # the usual order


cdef class Declared:
    """One parameter. `read` turns what the caller gave into what an executor takes."""

    cdef str name
    cdef object default

    cdef object read(self, given):
        raise NotImplementedError


@cython.final
cdef class DeclaredChoice(Declared):
    cdef dict options

    def __init__(self, name, kind):
        self.name, self.default, self.options = name, kind.default, kind.options

    cdef object read(self, given):
        cdef bint is_word = isinstance(given, (str, bool)) or isinstance(given, np.bool_)
        if is_word and given in self.options:
            return self.options[given]
        shown = repr(given) if is_word else f"of type {type(given).__name__}"
        raise (ValueError if is_word else TypeError)(
            f"{self.name} is {shown}, but must be one of {', '.join(map(repr, self.options))}"
        )


@cython.final
cdef class DeclaredScalar(Declared):
    cdef object rule

    def __init__(self, name, kind):
        self.name, self.default = name, kind.default
        self.rule = kind.rule._replace(name=name)

    cdef object read(self, given):
        if given is self.default:
            return INFINITY if given is None else float(given)
        return read_number(self.rule, given)


@cython.final
cdef class DeclaredArray(Declared):
    def __init__(self, name, kind):
        self.name, self.default = name, kind.default

    cdef object read(self, given):
        return as_operand(given)


_DECLARED = {Choice: DeclaredChoice, Scalar: DeclaredScalar, Learned: DeclaredArray}


@cython.final
cdef class Parameters:
    def __init__(self, formula, check):
        self.check = check
        x, *own = inspect.signature(formula).parameters.values()
        self.function = formula.__name__
        self.declared = [_DECLARED[type(p.default)](p.name, p.default) for p in own]
        self.one_array = [type(p.default) for p in own] == [Learned]
        shown = inspect.Parameter
        self.signature = inspect.Signature([
            shown(x.name, x.kind),
            *[shown(p.name, p.kind, default=p.default.default) for p in own],
            *[shown(name, shown.KEYWORD_ONLY, default=None) for name in ("bias", "out")],
        ])

    cpdef tuple read(self, tuple args, dict named):
        cdef Declared parameter
        cdef tuple choices = (), numbers = (), arrays = ()
        cdef Py_ssize_t index, unused = len(args) + len(named)
        for index in range(len(self.declared)):
            parameter = <Declared>self.declared[index]
            given = parameter.default
            if index < len(args):
                given, unused = args[index], unused - 1
            elif unused and parameter.name in named:
                given, unused = named[parameter.name], unused - 1
            value = (parameter.read(given),)
            if type(parameter) is DeclaredChoice:
                choices += value
            elif type(parameter) is DeclaredScalar:
                numbers += value
            else:
                arrays += value
        if unused:
            raise self.misuse(args, named)
        if self.check is not None:
            self.check(*numbers)
        return choices, numbers, arrays

    def by_name(self, dict named):
        """Every parameter, checked, as a formula takes it."""
        self.read((), named)
        return {
            (<Declared>p).name: (<Declared>p).read(named.get((<Declared>p).name, (<Declared>p).default))
            for p in self.declared
        }

    cdef object misuse(self, tuple args, dict named):
        try:
            self.signature.bind(None, *args, **named)
        except TypeError as problem:
            return TypeError(f"{self.function}{self.signature}: {problem}")


cpdef object read_number(rule, given):
    if type(given) is float and 0 < <double>given < INFINITY and given <= rule.highest:
        return given
    if isinstance(given, np.ndarray) and given.ndim == 0:
        given = given[()]
    if not isinstance(given, (int, float, Real, np.bool_)):
        hint = ", and an output goes in out=" if isinstance(given, np.ndarray) else ""
        raise TypeError(
            f"{rule.name} is of type {type(given).__name__}, but must be a real number{hint}"
        )
    try:
        value = float(given)
    except OverflowError:
        value = INFINITY if given > 0 else -INFINITY
    if not rule.allows(value):
        raise ValueError(f"{rule.name} is {value}, but must be {rule.requirement}")
    return value


cpdef int read_order(order, int highest) except -1:
    if order is FIRST:
        return 1
    if not (type(order) is int or isinstance(order, Integral) and not isinstance(order, bool)):
        raise TypeError(f"order is of type {type(order).__name__}, but must be an int")
    if not 1 <= order <= highest:
        raise ValueError(f"order is {order}, but must be from 1 to {highest}")
    return order


cdef object as_operand(given):
    """Spare the commonest thing that is not an array the detour through `arrays.adapt`."""
    return asarray(given) if type(given) is float else given
