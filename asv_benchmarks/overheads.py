"""What a call costs beyond its arithmetic: layouts, small arrays and starting up."""

from fastact.bench import threads
from fastact.bench.cases import FUNCTIONS
from fastact.bench.overheads import LAYOUTS, overheads
from fastact.bench.timing import level_the_field

from .common import some, tracked


class Overheads:
    timeout = 900

    def setup_cache(self):
        level_the_field()
        return {function: overheads(function) for function in some(FUNCTIONS)}

    @tracked("times the plain call", function=some(FUNCTIONS), layout=some(LAYOUTS))
    def track_layout(self, costs, function, layout):
        return costs[function][layout]

    @tracked("times np.tanh", function=some(FUNCTIONS))
    def track_64_elements(self, costs, function):
        return costs[function]["64"]

    @tracked("times a copy", function=some(FUNCTIONS))
    def track_32m_elements(self, costs, function):
        return 1 / costs[function]["32M"]


class Threads:
    timeout = 900

    def setup_cache(self):
        return {name: threads.gains(threads.CASES[name]) for name in some(threads.CASES)}

    @tracked("of one thread's time", function=some(threads.CASES), case=some(threads.COLUMNS))
    def track_share(self, gains, function, case):
        return 1 / gains[function][case]


class StartUp:
    """Each gives the code to time in a new interpreter, and then the code that runs before it."""

    def timeraw_import(self):
        return "import fastact", "import numpy"

    def timeraw_first_call(self):
        return "fastact.gelu([1.0])", "import fastact"

    def timeraw_import_and_first_call_on_cython(self):
        setup = "import os, numpy; os.environ['FASTACT_BACKEND'] = 'cython'"
        return "import fastact; fastact.gelu([1.0])", setup

    def timeraw_next_kernel(self):
        return "fastact.gelu.value_and_grad([1.0])", "import fastact; fastact.relu(1.0)"

    def timeraw_largest_kernel(self):
        call = "fastact.softmax.backward(x, x=x, bias=x, where=x > 0)"
        return call, "import fastact, numpy; x = fastact.relu(numpy.ones(99))"
