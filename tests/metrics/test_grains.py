from datetime import datetime

import pytest

from semantic_metrics.spec.grains import Grain, shift, truncate

MOMENTS = [datetime(2024, 3, 31, 23, 59, 58, 123456), datetime(2024, 2, 29), datetime(1969, 1, 1, 0, 30)]


@pytest.mark.parametrize("grain", [grain for grain in Grain if grain is not Grain.NANOSECOND])
@pytest.mark.parametrize("moment", MOMENTS)
def test_arithmetic_agrees_with_duckdb(orders_warehouse, grain, moment):
    sql = f"select date_trunc('{grain}', $1)::timestamp, $1 - interval 1 {grain}, $1 + interval 13 {grain}"
    expected = orders_warehouse.execute(sql, [moment]).fetchone()
    assert (truncate(moment, grain), shift(moment, grain, -1), shift(moment, grain, 13)) == expected
