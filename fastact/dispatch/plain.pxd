cdef bint is_bare(given) noexcept
cdef bint is_ready(form, name, given) except -1
cdef object plain(name, given)
cdef bint has_own_ufuncs(given) except -1
cdef object given_or_wrapped(tuple outs, results, wrap)
