import pytest

from semantic.project.dbt.compiled_sql import TableNames, masked, with_our_names
from semantic.project.dbt.incremental import as_first_build

NAMES = TableNames.of({'"db"."dev"."orders"': "_ref.orders", "__dbt__cte__base": "_ref.base"}, "duckdb")


@pytest.mark.parametrize(
    ("compiled", "ours"),
    [
        ('select "db"."dev"."orders".id from DB.dev.orders', "select _ref.orders.id from _ref.orders"),
        ('select \'"db"."dev"."orders"\' from db.dev.others', None),
        ("with __dbt__cte__base as (select ')') select * from __dbt__cte__base", "select * from _ref.base"),
        (
            "with __dbt__cte__base as (select 1), a as (from __dbt__cte__base) from a",
            "with a as (from _ref.base) from a",
        ),
    ],
)
def test_tables_get_the_same_name_for_every_target(compiled, ours):
    assert with_our_names(compiled, NAMES).split() == (ours or compiled).split()


@pytest.mark.parametrize(
    ("template", "later", "first"),
    [
        (
            "from t {% if is_incremental() %} where a > (select max(a) from {{ this }}) {% endif %}",
            "from t where a > (select max(a) from x.t)",
            "from t",
        ),
        (
            "from t where {% if is_incremental() %} a > {{ since() }} {% else %} true {% endif %} order by a",
            "from t where a > now() - interval '3 days' order by a",
            "from t where true order by a",
        ),
        (
            "from t {% if is_incremental() %} where {% if x %} a {% else %} b {% endif %} > 1 {% endif %}",
            "from t where b > 1",
            "from t",
        ),
        (
            "from t where a > 1), u as (from t {% if is_incremental() %} where a > {{ n }} {% endif %})",
            "from t where a > 1), u as (from t where a > 5)",
            "from t where a > 1), u as (from t )",
        ),
    ],
)
def test_the_incremental_branch_is_left_out(template, later, first):
    assert as_first_build(later, template).split() == first.split()
    assert as_first_build(first, template).split() == first.split()


def test_the_runs_time_is_masked_but_not_the_jinja_that_computes_it():
    template = "select 1 where t between '2020-01-01' and '{{ run_started_at }}'"

    def stable(moment, template=template):
        return masked(f"select 1 where t between '2020-01-01' and '{moment}'", NAMES, [template])

    assert stable("2026-03-30 01:02:03.4+00:00") == stable("2026-03-31 05:06:07.8+00:00")
    assert "'2020-01-01'" in stable("2026-03-30")
    assert stable("2026-03-30") != stable("2026-03-30", template.replace("_at }}", "_at - week }}"))
