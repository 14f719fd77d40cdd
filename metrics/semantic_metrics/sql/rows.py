"""Reading a model's rows: the FROM clause and joins that some dimensions, entities and filters need."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from sqlglot import exp

from semantic_lineage.core.names import REF_SCHEMA
from semantic_metrics.resolve.definitions import MetricValue, Operand, RowFilter, condition_sql
from semantic_metrics.resolve.expressions import (
    Namer,
    aliased,
    any_of,
    column,
    equal,
    identifier,
    is_null,
    join,
    operand,
    qualify,
    table,
)
from semantic_metrics.resolve.joins import Attribute, Join, Path
from semantic_metrics.resolve.namespace import Element, MeasureSource
from semantic_metrics.resolve.references import Reference
from semantic_metrics.resolve.request import GroupBy, Request, TimeRange
from semantic_metrics.spec.semantic_models import SemanticModel
from semantic_metrics.sql.build import QueryBuilder
from semantic_metrics.sql.times import cut_time, in_range


class RowReader:
    """Gives the SQL of each of `operands`, which is valid in what `select` returns."""

    def __init__(
        self, build: QueryBuilder, source: MeasureSource, operands: Iterable[Operand], side: str = "LEFT"
    ) -> None:
        self._build, self._source, self._side = build, source, side
        operands = list(dict.fromkeys(operands))
        self._needed = _elements_by_path(
            self._joined(each.entity if isinstance(each, MetricValue) else each) for each in operands
        )
        aliases = Namer()
        self._aliases = {path: aliases.claim(path[-1].name if path else source.name) for path in self._needed}
        self._computed: dict[Path, dict[Element, str]] = {}
        self._tables = {path: self._table(path) for path in self._needed}
        self._metrics = {each: self._metric_cte(each) for each in operands if isinstance(each, MetricValue)}

    def select(self, values: Sequence[exp.Expr]) -> exp.Select:
        select = exp.Select(expressions=list(values)).from_(self._tables[()], copy=False)
        spines = {spine.name for spine in self._build.namespace.spines}
        for path, joined in self._tables.items():
            if path:
                # A spine only names the period of a row, so it adds no rows of its own.
                is_spine = path[-1].name in spines and not path[-1].model.entities
                join(select, joined, list(self._on(path)), "LEFT" if is_spine else self._side)
        for value, name in self._metrics.items():
            key = column(value.entity.element.name, name)
            join(select, table(name), [equal(self.sql(value.entity), key)], "LEFT")
        return select

    def sql(self, value: Operand) -> exp.Expr:
        if isinstance(value, MetricValue):
            return column(value.name, self._metrics[value])
        attribute = self._joined(value)
        return cut_time(self._element(attribute.path, attribute.element), attribute)

    def condition(self, condition: RowFilter) -> exp.Expr:
        return condition_sql(condition, self.sql)

    def within(self, time_range: TimeRange | None) -> list[exp.Expr]:
        """Conditions on the time as it is stored, so that an engine can skip blocks."""
        time = self._source.time
        return in_range(self._element((), time), time.grain, time_range) if time_range else []

    def _joined(self, attribute: Attribute) -> Attribute:
        """A custom grain is a column of a time spine, which is one join further on."""
        if attribute.custom_grain is None:
            return attribute
        spine, period = self._build.namespace.custom_grains[attribute.custom_grain]
        if not attribute.path and self._source == spine:
            return Attribute((), period)
        key = (replace(attribute.element, grain=spine.grain), spine.time)
        return Attribute((*attribute.path, Join(spine.name, (key,), None, spine.model)), period)

    def _table(self, path: Path) -> exp.Table:
        model = path[-1].model if path else self._source.model
        alias, elements = self._aliases[path], self._needed[path]
        # After a join, `coalesce(segment, 'none')` would also label the rows that match nothing, and
        # after a filter, a window function would see too few rows.
        if path or self._side != "LEFT":
            is_inline = all(isinstance(element.tree, exp.Column) for element in elements)
        else:
            is_inline = not any(element.tree.find(exp.Window, exp.Query) for element in elements)
        if is_inline:
            return _model_table(model, alias)
        names = Namer()
        self._computed[path] = columns = {element: names.claim(element.name) for element in elements}
        values = [aliased(qualify(element.tree, alias), name) for element, name in columns.items()]
        select = exp.Select(expressions=values).from_(_model_table(model, alias), copy=False)
        name = self._build.add(f"{alias}_lookup", select)
        return exp.Table(this=identifier(name), alias=exp.TableAlias(this=identifier(alias)))

    def _metric_cte(self, value: MetricValue) -> str:
        entity, keys = value.entity.element.name, dict(value.keys)
        group = GroupBy(Reference((), entity), keys)
        request = Request({value.name: value.definition}, (group,), dict.fromkeys(keys, ()))
        return self._build.add(f"{value.name}_by_{entity}", self._build.select(request))

    def _on(self, path: Path) -> Iterator[exp.Expr]:
        hop = path[-1]
        for left, right in hop.keys:
            yield equal(self._at_own_grain(path[:-1], left), self._at_own_grain(path, right))
        for measured, right in hop.partitions:
            yield equal(self._at_own_grain((), measured), self._at_own_grain(path, right))
        if hop.validity:
            moment = self._at_own_grain((), hop.validity.moment)
            start, end = (
                operand(self._element(path, each)) for each in (hop.validity.start, hop.validity.end)
            )
            yield exp.GTE(this=moment, expression=start)
            yield any_of([exp.LT(this=moment.copy(), expression=end), is_null(end.copy())])

    def _at_own_grain(self, path: Path, element: Element) -> exp.Expr:
        return operand(self.sql(Attribute(path, element, element.grain)))

    def _element(self, path: Path, element: Element) -> exp.Expr:
        if path in self._computed:
            return column(self._computed[path][element], self._aliases[path])
        return qualify(element.tree, self._aliases[path])


def _elements_by_path(attributes: Iterable[Attribute]) -> dict[Path, list[Element]]:
    """What is read from each model, keys included. A join comes after the one that it hangs on."""
    needed: dict[Path, list[Element]] = {(): []}
    for attribute in attributes:
        for hops, hop in enumerate(attribute.path):
            needed[attribute.path[:hops]] += [left for left, _ in hop.keys]
            elements = needed.setdefault(attribute.path[: hops + 1], [])
            elements += [right for _, right in (*hop.keys, *hop.partitions)]
            needed[()] += [measured for measured, _ in hop.partitions]
            if hop.validity:
                needed[()].append(hop.validity.moment)
                elements += [hop.validity.start, hop.validity.end]
        needed[attribute.path].append(attribute.element)
    return {path: list(dict.fromkeys(elements)) for path, elements in needed.items()}


def _model_table(model: SemanticModel, alias: str) -> exp.Table:
    return exp.Table(
        this=exp.to_identifier(model.model_name, quoted=True),
        db=exp.to_identifier(REF_SCHEMA),
        alias=exp.TableAlias(this=identifier(alias)),
    )
