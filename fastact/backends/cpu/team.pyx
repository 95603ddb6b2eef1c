"""Helper threads. The caller starts at once, and never waits for one that has not started.

A barrier would wait for a core that BLAS's workers still spin on, for milliseconds. Python's own
locks and threads serve here, with no thread state, because they exist on every platform.
"""

from cpython.pythread cimport (
    NOWAIT_LOCK,
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_release_lock,
    PyThread_start_new_thread,
    PyThread_type_lock,
)
from libc.math cimport INFINITY

from fastact.backends.cpu.mode cimport fegetenv, fenv_t, fesetenv

cdef extern from "<time.h>" nogil:
    struct timespec:
        long tv_sec
        long tv_nsec
    enum: TIME_UTC
    int timespec_get(timespec *, int)

cdef enum:
    MOST = 256
    PATIENCE = 50  # microseconds of spinning, which is about what sleeping and waking takes
    TRIES = 3  # before a rest, since a helper that has slept for long is slow at first
    LONGEST_REST = 100_000  # microseconds, which is how long OpenBLAS's workers spin


cdef struct Member:
    PyThread_type_lock bell  # which a helper sleeps on
    bint asleep
    Py_ssize_t first  # what is left of its share
    Py_ssize_t stop


cdef struct Team:
    PyThread_type_lock lock  # over what follows
    PyThread_type_lock finished  # which the last helper to leave releases
    Work *work
    fenv_t environment
    int members
    int working
    bint awaited
    double busy  # the time that one thread would have taken
    Member each[MOST]


cdef Team team
cdef PyThread_type_lock engaged  # by one caller at a time, and over what follows
cdef int started, failures
cdef double rest, rest_start, call_start


cdef PyThread_type_lock held_lock() noexcept:
    lock = PyThread_allocate_lock()
    if lock:
        PyThread_acquire_lock(lock, WAIT_LOCK)
    return lock


def reset():
    """Start with no helpers, as the child of a fork must."""
    global engaged, started
    engaged, team.lock, team.finished = PyThread_allocate_lock(), PyThread_allocate_lock(), held_lock()
    if not (engaged and team.lock and team.finished):
        raise MemoryError
    started, team.work, team.working, team.awaited = 1, NULL, 0, False


reset()


def end_rest():
    """Let the next call try the helpers, however little they have helped."""
    global rest
    rest = 0


cdef double microseconds() noexcept nogil:
    cdef timespec now
    timespec_get(&now, TIME_UTC)
    return now.tv_sec % 100_000 * 1e6 + now.tv_nsec * 1e-3


cdef void acquire(PyThread_type_lock lock) noexcept nogil:
    if PyThread_acquire_lock(lock, NOWAIT_LOCK):
        return
    cdef double start = microseconds()
    while 0 <= microseconds() - start < PATIENCE:
        if PyThread_acquire_lock(lock, NOWAIT_LOCK):
            return
    PyThread_acquire_lock(lock, WAIT_LOCK)


cdef int recruit(int wanted) noexcept:
    """How many threads to use, the caller's included. With more than 1, `dismiss` must follow."""
    global started, call_start
    if wanted < 2 or not PyThread_acquire_lock(engaged, NOWAIT_LOCK):
        return 1
    cdef Member *member
    while started < min(wanted, MOST):
        member = &team.each[started]
        member.bell, member.asleep = held_lock(), True
        if not member.bell or PyThread_start_new_thread(help, member) == -1:
            break
        started += 1
    if started == 1 or 0 <= microseconds() - rest_start < rest:
        PyThread_release_lock(engaged)
        return 1
    call_start, team.busy = microseconds(), 0
    return min(wanted, started)


cdef void share(Work *work, int members) noexcept nogil:
    cdef bint was_asleep[MOST]
    cdef int i
    acquire(team.lock)
    team.work, team.members = work, members
    fegetenv(&team.environment)
    for i in range(members):  # in one piece, which is then in that core's cache for the next call
        team.each[i].first, team.each[i].stop = work.units * i // members, work.units * (i + 1) // members
        was_asleep[i], team.each[i].asleep = team.each[i].asleep, False
    PyThread_release_lock(team.lock)
    for i in range(1, members):
        if was_asleep[i]:
            PyThread_release_lock(team.each[i].bell)

    acquire(team.lock)
    take_part(work, 0)
    team.work = NULL
    cdef bint must_wait = team.working > 0
    team.awaited = must_wait
    PyThread_release_lock(team.lock)
    if must_wait:
        acquire(team.finished)


cdef void dismiss() noexcept nogil:
    global failures, rest, rest_start
    # Where other threads hold the cores, waking helpers only costs. So try less and less often.
    failures = failures + 1 if microseconds() - call_start > 0.9 * team.busy else 0
    if failures == 0:
        rest = 0
    elif failures == TRIES:
        failures, rest_start, rest = 0, microseconds(), min(4 * rest + 1000, LONGEST_REST)
    PyThread_release_lock(engaged)


cdef void help(void *own) noexcept nogil:
    cdef Member *member = <Member *>own
    cdef int index = member - team.each
    while True:
        acquire(member.bell)
        acquire(team.lock)
        if team.work and index < team.members:
            team.working += 1
            fesetenv(&team.environment)
            take_part(team.work, index)
            team.working -= 1
            if team.awaited and not team.working:
                team.awaited = False
                PyThread_release_lock(team.finished)
        member.asleep = True
        PyThread_release_lock(team.lock)


cdef void take_part(Work *work, int index) noexcept nogil:
    """With the lock held, until nothing is left."""
    cdef Member *own = &team.each[index]
    cdef Py_ssize_t first, stop
    cdef double start, taken, shortest = INFINITY, longest = 0
    while own.first < own.stop or steal(own):
        first, stop = own.first, min(own.first + work.grain, own.stop)
        own.first = stop
        PyThread_release_lock(team.lock)
        start = microseconds()
        work.do(work.context, index, first, stop)
        taken = microseconds() - start
        shortest, longest = min(shortest, taken), max(longest, taken)
        acquire(team.lock)
        team.busy += taken
    if longest:  # which is where it waited, if another member took its core
        team.busy -= longest - shortest


cdef bint steal(Member *thief) noexcept nogil:
    """Take the later half of the largest share."""
    cdef Member *victim = thief
    cdef int i
    for i in range(team.members):
        if team.each[i].stop - team.each[i].first > victim.stop - victim.first:
            victim = &team.each[i]
    cdef Py_ssize_t middle = (victim.first + victim.stop) // 2
    thief.first, thief.stop = middle, victim.stop
    victim.stop = middle
    return thief.first < thief.stop
