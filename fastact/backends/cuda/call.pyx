"""One call's arrays, and where it runs: with the first device array's library, on its stream.

This is compiled because a small call costs the host little else.
"""

cimport cython

from functools import cache

import numpy as np

from fastact.backends.common.ramp import Ramp
from fastact.backends.cuda import driver
from fastact.backends.cuda.launcher import Context
from fastact.backends.cuda.libraries import library_for
from fastact.backends.cuda.views import PACKET_BYTES, Layout, View, type_name

cdef object NDARRAY = np.ndarray
cdef object new_tuple = tuple.__new__  # a named tuple's own constructor takes four times as long

context_of = cache(Context)


@cython.final
cdef class Call:
    cdef readonly tuple layouts
    cdef readonly object device, stream
    cdef tuple arrays
    cdef list views, other_streams
    cdef object library, exporter  # the second is the array that gave the stream

    def __init__(self, tuple names, tuple arrays):
        self.arrays, self.views, self.other_streams = arrays, [], []
        layouts = []
        for index in range(len(arrays)):
            view = None if arrays[index] is None else self.view(names[index], arrays[index])
            self.views.append(view)
            layouts.append(None if view is None else view[1])
        self.layouts, self.device = tuple(layouts), self.device or 0
        self.stream = self.stream or driver.LEGACY_STREAM

    def __enter__(self):
        context_of(self.device).push()

    def __exit__(self, kind, error, traceback):
        context_of(self.device).pop()

    cdef object view(self, name, array):
        kind = type(array)
        if kind is NDARRAY:
            item = type_name(name, array.dtype.newbyteorder("="))
            return View(array[()], Layout((), (), item, None))
        if kind is Ramp:
            return View(array.start % 2**64, Layout(array.shape, array.steps, "ramp", 0))
        if kind is View:  # a temporary
            view = array
        else:
            library = library_for(kind)
            self.library = self.library or library
            address, shape, strides, item, writeable, device, stream = library.describe(name, array)
            layout = new_tuple(Layout, (shape, strides, item, address % PACKET_BYTES, writeable))
            view = new_tuple(View, (address, layout, device, stream))
        self.join(name, array, view[2], view[3])
        return view

    cdef int join(self, name, array, device, stream) except -1:
        if self.device is None:
            self.device = device
        elif device is not None and device != self.device:
            raise ValueError(
                f"{name} is on device {device}, "
                f"but must be on device {self.device} with the arrays before it"
            )
        if stream is not None:
            stream = stream or driver.LEGACY_STREAM
            if self.stream is None:
                self.stream, self.exporter = stream, array
            elif stream != self.stream and stream not in self.other_streams:
                self.other_streams.append(stream)
        return 0

    def overwrites_input(self, int inputs, outliner):
        outs = self.views[inputs:]
        if not any(outs):
            return False
        sources = [
            view if view and view.layout.has_memory else None for view in self.views[:inputs]
        ]
        is_in_place = len(outs) == 1 and [view for view in sources if view] == outs
        return not is_in_place and outliner.overwrites_input(sources, outs)

    def queue(self, list launchers, list results, scratch_bytes, tuple numbers):
        outputs, addresses = self.complete(results)
        for stream in self.other_streams:
            driver.order(stream, self.stream)
        if scratch_bytes:
            with driver.temporary(scratch_bytes, self.device, self.stream) as scratch:
                for launch in launchers:
                    launch(self.stream, addresses, scratch, numbers)
        else:
            for launch in launchers:
                launch(self.stream, addresses, 0, numbers)
        for stream in self.other_streams:
            driver.order(self.stream, stream)
        return outputs

    cdef tuple complete(self, list results):
        """The outputs, allocated where none was given, and the address of every operand."""
        cdef int index, inputs = len(self.views) - len(results)
        outputs, addresses = [], [view[0] for view in self.views[:inputs] if view is not None]
        for index in range(inputs, len(self.views)):
            array, view = self.arrays[index], self.views[index]
            if view is None:
                layout = results[index - inputs]
                array, address = self.library.empty(layout, self.device, self.stream, self.exporter)
            else:
                address = view[0]
                if view is not array:
                    library_for(type(array)).mark_written(array)
            outputs.append(array)
            addresses.append(address)
        return outputs, addresses
