import pytest


def with_gaps(case, name, gaps):
    """A known gap must fail, so that it leaves the list on the day that it is closed."""
    marks = [pytest.mark.xfail(reason=gaps[name], raises=AssertionError)] if name in gaps else []
    return pytest.param(case, id=name, marks=marks)
