"""A metric's whole definition as text for a person.

It is written from the resolved definition, so it changes with what is computed, and not with layout,
comments or the names of measures and dimensions.
"""

from collections.abc import Iterable, Iterator
from typing import assert_never

from sqlglot import exp

from semantic_metrics.resolve.definitions import (
    Aggregate,
    Conversion,
    Cumulative,
    Definition,
    Filled,
    Formula,
    Matched,
    MetricValue,
    Offset,
    OnSpine,
    Ratio,
    Running,
)
from semantic_metrics.resolve.expressions import column, qualify, substitute
from semantic_metrics.resolve.joins import Attribute, Path
from semantic_metrics.resolve.namespace import Element
from semantic_metrics.sql.times import cut_time


def describe(definition: Definition, dialect: str) -> str:
    return "\n".join(_Describer(dialect).lines(definition))


class _Describer:
    def __init__(self, dialect: str) -> None:
        self.dialect = dialect

    def lines(self, node: Definition) -> list[str]:
        match node:
            case Aggregate():
                return [self._headline(node), *_indented(self._details(node))]
            case Filled():
                return self._with_note(node.input, f"{node.value} in place of NULL")
            case OnSpine():
                return self._with_note(node.input, "for every period of the time spine")
            case Offset():
                note = f"{node.window} earlier" if node.window else f"at the start of the {node.to_grain}"
                return self._with_note(node.input, note)
            case Running():
                span = node.window or (
                    f"the {node.grain_to_date} to date" if node.grain_to_date else "all time"
                )
                return self._with_note(node.input, f"accumulated over {span}")
            case Cumulative():
                return self._with_note(node.input, f"the {node.period_agg} of each period")
            case Ratio():
                return self._over("ratio", [("numerator", node.numerator), ("denominator", node.denominator)])
            case Formula():
                return self._over(self._sql(node.tree), sorted(node.inputs, key=lambda pair: pair[0]))
            case Matched():
                keys = " and ".join(f"{self._sql(a.tree)} = {self._sql(b.tree)}" for a, b in node.keys)
                return self._with_note(node.events, f"within {node.window or 'any time'}, matched on {keys}")
            case Conversion():
                return self._over(node.calculation, [("base", node.base), ("conversion", node.converted)])
            case _:
                assert_never(node)

    def _with_note(self, definition: Definition, note: str) -> list[str]:
        return [*self.lines(definition), *_indented([note])]

    def _over(self, headline: str, inputs: Iterable[tuple[str, Definition]]) -> list[str]:
        return [headline, *_indented(line for name, each in inputs for line in self._named(name, each))]

    def _named(self, name: str, definition: Definition) -> list[str]:
        first, *rest = self.lines(definition)
        return [f"{name}: {first}", *rest]

    def _headline(self, aggregate: Aggregate) -> str:
        function, arguments = str(aggregate.aggregation), [self._sql(aggregate.value)]
        if percentile := aggregate.percentile:
            arguments += [str(percentile.fraction)] if function == "percentile" else []
            arguments += ["discrete"] if percentile.discrete else []
            arguments += ["approximate"] if percentile.approximate else []
        return f"{function}({', '.join(arguments)}) from {aggregate.source.model.model_name}"

    def _details(self, aggregate: Aggregate) -> Iterator[str]:
        operands = [operand for condition in aggregate.conditions for _, operand in condition.operands]
        paths = [(each.entity if isinstance(each, MetricValue) else each).path for each in operands]
        yield from dict.fromkeys(self._join(path[: n + 1]) for path in paths for n in range(len(path)))
        yield from sorted(
            f"where {self._condition(each.tree, dict(each.operands))}" for each in aggregate.conditions
        )
        for value in dict.fromkeys(each for each in operands if isinstance(each, MetricValue)):
            entity = self._sql(self._attribute(value.entity))
            yield from self._named(f"{value.name} for each {entity}", value.definition)
        if snapshot := aggregate.snapshot:
            entities = "".join(f" for each {self._sql(each.tree)}" for each in snapshot.entities)
            yield f"at the {snapshot.choice} of {self._time(snapshot.time)}{entities}"
        yield f"timed by {self._time(aggregate.source.time)}"

    def _time(self, dimension: Element) -> str:
        return f"{self._sql(dimension.tree)} ({dimension.grain})"

    def _join(self, path: Path) -> str:
        join = path[-1]

        def sql(on: Path, element: Element) -> str:
            return self._sql(self._attribute(Attribute(on, element)))

        keys = " and ".join(f"{sql(path[:-1], left)} = {sql(path, right)}" for left, right in join.keys)
        window = join.validity
        valid = f", valid from {sql(path, window.start)} to {sql(path, window.end)}" if window else ""
        return f"joined to {join.model.model_name} on {keys}{valid}"

    def _condition(self, tree: exp.Expr, operands: dict[str, Attribute | MetricValue]) -> str:
        def meaning(stand_in: exp.Column) -> exp.Expr:
            operand = operands[stand_in.sql()]
            return column(operand.name) if isinstance(operand, MetricValue) else self._attribute(operand)

        return self._sql(substitute(tree, meaning))

    def _attribute(self, attribute: Attribute) -> exp.Expr:
        tree, path = attribute.element.tree, attribute.path
        value = qualify(tree, path[-1].model.model_name) if path else tree.copy()
        if attribute.custom_grain:
            return exp.Anonymous(this=attribute.custom_grain, expressions=[value])
        return cut_time(value, attribute)

    def _sql(self, tree: exp.Expr) -> str:
        return tree.sql(self.dialect, normalize=True)


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]
