"""The last stage of the compiler: a plan as one sqlglot tree."""

from collections.abc import Sequence

from sqlglot import exp

from semantic_metrics.expressions import Namer, aliased, all_of, column, identifier, substitute
from semantic_metrics.plan import Plan, Scan
from semantic_metrics.scans import ScanWriter, group_by_first
from semantic_metrics.subtotals import SubtotalWriter


def render_plan(plan: Plan, dialect: str) -> exp.Select:
    cte_names = Namer(*(scan.name for scan in plan.scans))
    writers = {scan.name: _writer(scan, cte_names, dialect) for scan in plan.scans}
    ctes = {name: cte for writer in writers.values() for name, cte in writer.ctes.items()}

    if len(writers) == 1 and all(isinstance(value, exp.Column) for value in plan.metrics.values()):
        (writer,) = writers.values()
        select = writer.select(
            [aliased(writer.totals[total.name].copy(), name) for name, total in plan.metrics.items()]
        )
    else:
        for name, writer in writers.items():
            ctes[name] = writer.select([aliased(total, label) for label, total in writer.totals.items()])
        select = _combine(plan)

    for name, cte in ctes.items():
        select.with_(exp.TableAlias(this=identifier(name)), as_=cte, copy=False)
    for key in plan.request.order:
        ordered = exp.Ordered(this=column(key.column), desc=key.descending or None, nulls_first=False)
        select.order_by(ordered, copy=False)
    if plan.request.limit is not None:
        select.limit(plan.request.limit, copy=False)
    return select


def _writer(scan: Scan, cte_names: Namer, dialect: str) -> ScanWriter | SubtotalWriter:
    if scan.rows.by_subtotals and any(scan.differing_conditions.values()):
        return SubtotalWriter(scan, cte_names, dialect)
    return ScanWriter(scan, cte_names, dialect)


def _combine(plan: Plan) -> exp.Select:
    """Compute the metrics from the scans' totals, with one row for each group that any scan has."""
    scans = [scan.name for scan in plan.scans]
    groups = [group.name for group in plan.request.groups]
    # NULL keys match nothing in a join, so each scan's NULL group is a row of its own until regrouped.
    regroups = bool(groups) and len(scans) > 1

    def total(reference: exp.Column) -> exp.Expr:
        return exp.Max(this=reference.copy()) if regroups else reference.copy()

    keys = [aliased(_first_present(group, scans), group) for group in groups]
    values = [aliased(substitute(value, total), name) for name, value in plan.metrics.items()]
    select = exp.Select(expressions=[*keys, *values]).from_(exp.Table(this=identifier(scans[0])), copy=False)
    for position, scan in enumerate(scans[1:], start=1):
        table = exp.Table(this=identifier(scan))
        if groups:
            earlier = scans[:position]
            same = [exp.EQ(this=_first_present(key, earlier), expression=column(key, scan)) for key in groups]
            select.append("joins", exp.Join(this=table, side="FULL", kind="OUTER", on=all_of(same)))
        else:
            select.append("joins", exp.Join(this=table, kind="CROSS"))
    return group_by_first(select, len(groups)) if regroups else select


def _first_present(name: str, scans: Sequence[str]) -> exp.Expr:
    first, *rest = (column(name, scan) for scan in scans)
    return exp.Coalesce(this=first, expressions=rest) if rest else first
