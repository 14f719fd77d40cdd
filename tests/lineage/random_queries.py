"""Random DuckDB queries over small integer tables. Each gives `a`, `b` and `c`, so that they nest freely."""

from random import Random

TABLES = ("raw.t", "raw.u", "raw.v")
COLUMNS = ("a", "b", "c")

# `{q}` is a relation, `{e}` an expression over its columns, `{p}` a predicate and `{c}` a column. Each is
# drawn afresh. A sort that picks rows ends in every column, so that no result depends on a tie.
SHAPES = (
    "select {e} as a, {e} as b, {e} as c from {q}",
    "select * from {q} where {p}",
    "select * replace ({e} as b) from {q}",
    "select * exclude (c), {e} as c from {q}",
    "select a, b, c from (select * rename (a as b, b as a) from {q})",
    "select columns('a|b') + 1 as '\\0', {e} as c from {q}",
    "select a, b, y as c from (select {e} as x, x + {c} as y, a, b from {q} where x > 0)",
    "with w (c, a, b) as (select * from {q}) select a, b, c from w",
    "with w as (select * from {q}), unused as (select * from {q}) select x.a, y.b, "
    "y.c from w x join w y on x.{c} = y.{c}",
    "select x.{c} as a, y.{c} as b, coalesce(x.{c}, y.{c}) as c from {q} x {join} "
    "join {q} y on x.{c} = y.{c}",
    "select a, x.b, y.c from {q} x {join} join {q} y using (a)",
    "select a, b, c from (select a, b from {q}) natural {join} join (select a, c from {q})",
    "select * from {q} x {semi} join {q} y on x.{c} = y.{c}",
    "select x.a, x.b, y.m as c from {q} x, lateral (select max({c}) as m from {q} where a < x.{c}) y",
    "select * from {q} {set} select {c}, {c}, {c} from {q}",
    "select a, b, c from (select a, b from {q} union all by name select {c} as c, {c} as a from {q})",
    "select a, b, (select {agg}(y.{c}) from {q} y where y.{c} = x.{c}) as c from {q} x",
    "select * from {q} x where {not} exists (select {c} from {q} y where y.{c} > x.{c})",
    "select * from {q} where {c} {not} in (select {c} from {q} where {p})",
    "select {c} as a, {agg}({e}) as b, count(*) as c from {q} group by {key}",
    "select a, {agg}({c}) filter (where {p}) as b, min(c) as c from {q} group by "
    "rollup (a, b) having {agg}({c}) > 1",
    "select {agg}({c}) as a, count(*) as b, count(distinct {c}) as c from {q} where {p}",
    "select a, {agg}({c}) over (partition by {c} order by {c}) as b, c from {q}",
    "select * from {q} qualify rank() over (partition by {c} order by {c}) = 1",
    "select distinct {c} as a, {c} as b, 1 as c from {q}",
    "select distinct on ({c}) * from {q} order by {c} desc, a, b, c",
    "select * from {q} order by {c} desc, a, b, c limit 4",
    "select * from {q} order by {c}",
    'select a, "1" as b, "2" as c from {q} pivot (sum(b) for c in (1, 2))',
    "select a, length(k) as b, v as c from (select a, b::int as b, c::int as cc from "
    "{q}) unpivot (v for k in (b, cc))",
    "select a, b, unnest([{c}, {c}]) as c from {q}",
    "select a, n as b, c from {q}, unnest(range(({c} % 3)::int)) r (n)",
    "select s.x as a, s.y as b, c from (select {{'x': {e}, 'y': {e}}} as s, c from {q})",
    "select r.* from (select x as r from {q} x)",
    "select a, b, (hash(x) % 5)::int as c from {q} x",
    "select a, coalesce(j -> 'k', '0')::int as b, c from (select a, c, json_object('k', {c}) as j from {q})",
    "with recursive r (a, b, c, n) as (select a::int, b::int, c::int, 0 from {q} "
    "union all select {c}, {c}, {c}, n + 1 from r where n < 2 and {p}) select a, b, c from r",
)
_CHOICES = {
    "c": COLUMNS,
    "e": (
        *("{c}", "{c}", "{c} + {c}", "coalesce({c}, {c})", "case when {p} then {c} else 2 end", "1"),
        "list_sum(list_transform([{c}, 1], lambda a: a + {c}))::int",
    ),
    "p": ("{c} > 1", "{c} <> {c}", "{c} is not null", "({c} in (0, 2, 3) or {c} < 2)"),
    "join": ("inner", "left", "right", "full"),
    "semi": ("semi", "anti"),
    "set": ("union", "union all", "except", "intersect", "except all"),
    "agg": ("sum", "min", "max", "count"),
    "key": ("1", "all", "1, b"),
    "not": ("", "not"),
}


class _Draw:
    def __init__(self, random: Random, depth: int) -> None:
        self.random, self.depth = random, depth

    def __getitem__(self, slot: str) -> str:
        if slot != "q":
            return self.random.choice(_CHOICES[slot]).format_map(self)
        if self.depth and self.random.random() < 0.7:
            return f"({random_query(self.random, self.depth - 1)})"
        return self.random.choice(TABLES)


def random_query(random: Random, depth: int = 2) -> str:
    return random.choice(SHAPES).format_map(_Draw(random, depth))
