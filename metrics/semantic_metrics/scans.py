"""The SQL of one scan: a model, the models joined to it, its filters and its totals."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, time
from itertools import chain

from sqlglot import exp

from semantic_lineage.names import REF_SCHEMA
from semantic_metrics.aggregations import aggregate_sql
from semantic_metrics.catalog import Element
from semantic_metrics.definitions import Condition
from semantic_metrics.expressions import (
    Namer,
    aliased,
    all_of,
    any_of,
    column,
    identifier,
    is_null,
    operand,
    qualify,
    require_row_by_row,
    substitute,
)
from semantic_metrics.grains import DatePart, Grain, shift, truncate
from semantic_metrics.joins import Attribute, Path
from semantic_metrics.plan import Scan, attributes_of
from semantic_metrics.semantic_models import SemanticModel

_EXTRACT_FIELDS = {DatePart.DOW: "ISODOW"}  # Monday is 1


class ScanWriter:
    """`totals` are ready to select from `select()`, which reads from `ctes`."""

    def __init__(self, scan: Scan, cte_names: Namer, dialect: str) -> None:
        self._rows = rows = scan.rows
        self.ctes: dict[str, exp.Select] = {}

        self._shared = scan.shared_conditions
        self._differing = list(scan.differing_conditions.values())

        grouped = [attribute for _, attribute in rows.groups]
        filtered = attributes_of(chain(rows.where, self._shared, *self._differing))
        self._needed = _elements_by_path([*grouped, *filtered])
        aliases = Namer(rows.model)
        self._aliases: dict[Path, str] = {(): rows.model}
        self._aliases |= {path: aliases.claim(path[-1].name) for path in self._needed}
        self._lookup_columns: dict[Path, dict[Element, str]] = {}
        self._tables = {path: self._joined_table(path, cte_names) for path in self._needed}

        self.totals = {
            name: aggregate_sql(
                aggregate,
                qualify(aggregate.value, rows.model),
                self._all(conditions) if conditions else None,
                grouped=bool(grouped),
                dialect=dialect,
            )
            for (name, aggregate), conditions in zip(scan.totals.items(), self._differing, strict=True)
        }

    def select(self, values: Sequence[exp.Expr]) -> exp.Select:
        rows = self._rows
        groups = [aliased(self._attribute(attribute), name) for name, attribute in rows.groups]
        select = exp.Select(expressions=[*groups, *values])
        select.from_(_model_table(rows.source.model, rows.model), copy=False)
        for path, table in self._tables.items():
            select.append("joins", exp.Join(this=table, side="LEFT", on=all_of(list(self._on(path)))))
        if conditions := list(self._where()):
            select.where(all_of(conditions), copy=False)
        return group_by_first(select, len(groups))

    def _joined_table(self, path: Path, cte_names: Namer) -> exp.Table:
        model, alias, elements = path[-1].model, self._aliases[path], self._needed[path]
        if all(isinstance(element.tree, exp.Column) for element in elements):
            return _model_table(model, alias)
        # Computed before the join, or `coalesce(segment, 'none')` would also label rows that match nothing.
        names = Namer()
        self._lookup_columns[path] = columns = {element: names.claim(element.name) for element in elements}
        for element in elements:
            require_row_by_row(element.tree)
        values = [aliased(qualify(element.tree, alias), name) for element, name in columns.items()]
        name = cte_names.claim(f"{alias}_lookup")
        self.ctes[name] = exp.Select(expressions=values).from_(_model_table(model, alias), copy=False)
        return exp.Table(this=identifier(name), alias=exp.TableAlias(this=identifier(alias)))

    def _on(self, path: Path) -> Iterator[exp.Expr]:
        join = path[-1]
        for left, right in join.keys:
            yield exp.EQ(this=self._at_own_grain(path[:-1], left), expression=self._at_own_grain(path, right))
        if join.validity:
            moment = self._at_own_grain((), join.validity.moment)
            start, end = (
                operand(self._element(path, each)) for each in (join.validity.start, join.validity.end)
            )
            yield exp.GTE(this=moment, expression=start)
            yield any_of([exp.LT(this=moment.copy(), expression=end), is_null(end.copy())])

    def _where(self) -> Iterator[exp.Expr]:
        if self._rows.period:
            # The column is compared as it is stored, so that an engine can skip blocks.
            attribute, time_range = self._rows.period
            for compare, bound in ((exp.GTE, time_range.start), (exp.LT, time_range.stop)):
                if bound:
                    moment = _moment(_round_up(bound, attribute.element.grain))
                    yield compare(this=operand(self._attribute(attribute)), expression=moment)
        yield from map(self._condition, dict.fromkeys((*self._rows.where, *self._shared)))
        if all(self._differing):
            # Without this, a group that no total has a row for would appear.
            yield any_of([self._all(conditions) for conditions in dict.fromkeys(self._differing)])

    def _all(self, conditions: Sequence[Condition]) -> exp.Expr:
        return all_of([self._condition(condition) for condition in conditions])

    def _condition(self, condition: Condition) -> exp.Expr:
        return condition_sql(condition, self._attribute)

    def _at_own_grain(self, path: Path, element: Element) -> exp.Expr:
        return operand(self._attribute(Attribute(path, element, element.grain)))

    def _attribute(self, attribute: Attribute) -> exp.Expr:
        return cut_time(self._element(attribute.path, attribute.element), attribute)

    def _element(self, path: Path, element: Element) -> exp.Expr:
        if path in self._lookup_columns:
            return column(self._lookup_columns[path][element], self._aliases[path])
        require_row_by_row(element.tree)
        return qualify(element.tree, self._aliases[path])


def condition_sql(condition: Condition, attribute_sql: Callable[[Attribute], exp.Expr]) -> exp.Expr:
    attributes = dict(zip(dict(condition.operands), attributes_of([condition]), strict=True))
    return substitute(condition.tree, lambda stand_in: attribute_sql(attributes[stand_in.sql()]))


def cut_time(value: exp.Expr, attribute: Attribute) -> exp.Expr:
    """`value` at the attribute's grain, or the date part of it that the attribute asks for."""
    if part := attribute.date_part:
        return exp.Extract(this=exp.var(_EXTRACT_FIELDS.get(part, part.name)), expression=value)
    if attribute.grain in (None, Grain.NANOSECOND):
        return value
    return exp.TimestampTrunc(this=value, unit=exp.var(str(attribute.grain).upper()))


def group_by_first(select: exp.Select, count: int) -> exp.Select:
    if count:
        select.set("group", exp.Group(expressions=[exp.Literal.number(n + 1) for n in range(count)]))
    return select


def _elements_by_path(attributes: Sequence[Attribute]) -> dict[Path, list[Element]]:
    """What is read from each joined model, keys included. A join comes after the one that it hangs on."""
    needed: dict[Path, list[Element]] = {}
    for attribute in attributes:
        for hops, join in enumerate(attribute.path):
            elements = needed.setdefault(attribute.path[: hops + 1], [])
            elements += [right for _, right in join.keys]
            if join.validity:
                elements += [join.validity.start, join.validity.end]
            if hops:
                needed[attribute.path[:hops]] += [left for left, _ in join.keys]
        if attribute.path:
            needed[attribute.path].append(attribute.element)
    return {path: list(dict.fromkeys(elements)) for path, elements in needed.items()}


def _model_table(model: SemanticModel, alias: str) -> exp.Table:
    return exp.Table(
        this=exp.to_identifier(model.model_name, quoted=True),
        db=exp.to_identifier(REF_SCHEMA),
        alias=exp.TableAlias(this=identifier(alias)),
    )


def _round_up(bound: datetime, grain: Grain | None) -> datetime:
    """The bound on raw times that matches `bound` on truncated ones: weeks straddle months."""
    if grain is None or truncate(bound, grain) == bound:
        return bound
    return shift(truncate(bound, grain), grain, 1)


def _moment(moment: datetime) -> exp.Expr:
    if moment.time() == time.min:
        return exp.cast(exp.Literal.string(moment.date().isoformat()), exp.DataType.Type.DATE)
    return exp.cast(exp.Literal.string(moment.isoformat(" ")), exp.DataType.Type.TIMESTAMP)
