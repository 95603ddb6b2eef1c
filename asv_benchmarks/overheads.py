"""What a call costs beyond its arithmetic: layouts, small arrays and starting up."""

from fastact.bench.cases import CALLS, FUNCTIONS, LAYOUTS, SHAPES, SIZES, Case
from fastact.bench.timing import layout_costs, level_the_field, small_call_cost

from .peers import tracked


class Layouts:
    timeout = 300

    def setup_cache(self):
        level_the_field()
        return {
            (function, size): layout_costs(Case(function, "value", shape))
            for function in FUNCTIONS
            for size, shape in zip(SIZES, SHAPES, strict=True)
        }

    @tracked("times the plain call", function=FUNCTIONS, size=SIZES, layout=LAYOUTS)
    def track_cost(self, costs, function, size, layout):
        return costs[function, size][layout]


class SmallCalls:
    def setup_cache(self):
        return {(f, call): small_call_cost(f, call=call) for f in FUNCTIONS for call in CALLS}

    @tracked("times np.tanh", function=FUNCTIONS, call=CALLS)
    def track_64_elements(self, costs, function, call):
        return costs[function, call]


class StartUp:
    """Each gives the code to time in a new interpreter, and then the code that runs before it."""

    def timeraw_import(self):
        return "import fastact", "import numpy"

    def timeraw_first_call(self):
        return "fastact.gelu([1.0])", "import fastact"

    def timeraw_next_kernel(self):
        return "fastact.gelu.value_and_grad([1.0])", "import fastact; fastact.relu(1.0)"

    def timeraw_largest_kernel(self):
        call = "fastact.softmax.backward(x, x=x, bias=x, where=x > 0)"
        return call, "import fastact, numpy; x = fastact.relu(numpy.ones(99))"
