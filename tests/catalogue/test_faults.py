import pytest

from tests import faults


def on_the_host(function, *arrays, **options):
    return function(*arrays, **options)


@pytest.mark.parametrize("report", faults.ELEMENTWISE)
def test_elementwise_faults_of_other_libraries(report):
    for dtype in faults.TYPES:
        faults.check_elementwise(report, dtype, on_the_host)


@pytest.mark.parametrize("report", faults.ROWS)
def test_row_faults_of_other_libraries(report):
    for dtype in faults.TYPES:
        faults.check_rows(report, dtype, on_the_host)
