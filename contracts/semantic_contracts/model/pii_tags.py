"""Which columns hold personal data: by their own class, by where their values come from, or for being new."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from semantic_contracts.model.baselines import Baselines
from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.spec.fields import PiiClass
from semantic_contracts.spec.metric import MetricContract
from semantic_lineage.core.errors import Location
from semantic_lineage.core.names import ColumnName
from semantic_lineage.trace.lineage import Lineage


class PiiTag(NamedTuple):
    column: ColumnName
    pii_class: PiiClass
    location: Location | None


def declared_classes(
    listed: Iterable[PiiTag],
    contracts: Mapping[str, MetricContract],
    datasets: Mapping[str, DatasetContract],
) -> list[PiiTag]:
    fields = [
        (ColumnName(r.table, r.column), r) for contract in contracts.values() for r in contract.source_columns
    ]
    members = [
        (ColumnName(table, path), r)
        for table, dataset in datasets.items()
        for path, r in dataset.all_fields()
    ]
    return [
        *listed,
        *(
            PiiTag(column, rules.pii_classification, rules.location("pii_classification"))
            for column, rules in (*fields, *members)
            if rules.pii_classification
        ),
    ]


class PiiIndex:
    def __init__(self, declared: Iterable[PiiTag], lineage: Lineage) -> None:
        self._lineage = lineage
        self._declared: dict[ColumnName, list[PiiTag]] = defaultdict(list)
        for tag in declared:
            # A struct is as personal as any of its members, though a harmless member does not class it.
            whole = tag.column.whole
            for column in {tag.column} | (set() if tag.pii_class == PiiClass.NONE else {whole}):
                self._declared[_folded(column)].append(tag)

    def declared(self, column: ColumnName) -> list[PiiTag]:
        return self._declared.get(_folded(column), [])

    @cached_property
    def has_personal(self) -> bool:
        return any(c.pii_class != PiiClass.NONE for each in self._declared.values() for c in each)

    def origins(self, column: ColumnName) -> frozenset[ColumnName]:
        """The column, and those that its value is computed from."""
        whole = column.whole
        return self._lineage.origins(column) | self._lineage.origins(whole)

    def personal(self, column: ColumnName) -> list[PiiTag]:
        """Its own personal classes and those that it inherits. Where classes disagree, these win."""
        if not self._declared:
            return []
        found = (tag for origin in sorted(self.origins(column)) for tag in self.declared(origin))
        return [tag for tag in found if tag.pii_class != PiiClass.NONE]

    def of(self, column: ColumnName) -> list[PiiClass]:
        """Empty for a column that is unclassified, or is computed from one that is."""
        if personal := self.personal(column):
            return sorted({tag.pii_class for tag in personal})
        if self.declared(column):
            return [PiiClass.NONE]
        sources = [origin for origin in self.origins(column) if origin.table not in self._lineage.models]
        return (
            [PiiClass.NONE]
            if column.table in self._lineage.models and all(map(self.declared, sources))
            else []
        )

    def is_new(self, column: ColumnName, baselines: Baselines) -> bool:
        """Whether it came after its table was first seen, and nobody has classed it since."""
        known = baselines.columns.get(column.table)
        return (
            known is not None
            and column.whole.column.lower() not in map(_first_part, known)
            and not self.of(column)
        )


def _first_part(name: str) -> str:
    return name.partition(".")[0]


def _folded(column: ColumnName) -> ColumnName:
    return ColumnName(column.table, column.column.lower())
