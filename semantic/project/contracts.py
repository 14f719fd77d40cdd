"""Gives each metric its one contract and its owners."""

from collections.abc import Mapping

from semantic.project.documents import Documents
from semantic.project.properties import owners_in
from semantic.project.tables import Tables
from semantic_contracts.metric_contract import MetricContract
from semantic_lineage.names import did_you_mean, find_name
from semantic_lineage.problems import InvalidError, Problem
from semantic_metrics.compiler import compile_query
from semantic_metrics.layer import SemanticLayer
from semantic_metrics.query import Query


def gather_contracts(documents: Documents, layer: SemanticLayer, tables: Tables) -> dict[str, MetricContract]:
    declared: dict[str, MetricContract] = {}
    disabled = {metric.name for metric in documents.metrics if not metric.enabled}
    for typed, contract in documents.contracts:
        metric = typed if typed in layer.metrics else find_name(typed, layer.metrics)
        if metric is None and typed not in disabled:
            hint = did_you_mean(typed, layer.metrics)
            documents.references.append(
                Problem(f"unknown metric `{typed}`", contract.location("metric"), hint)
            )
        elif metric in declared:
            message = f"`{metric}` already has contracts, at {declared[metric].location()}"
            documents.problems.append(Problem(message, contract.location(), "keep them in one place"))
        elif metric:
            declared[metric] = _with_table_names(contract, tables)
    empty = MetricContract()
    return {metric: declared.get(metric, empty) for metric in layer.metrics}


def _with_table_names(contract: MetricContract, tables: Tables) -> MetricContract:
    columns = tuple(
        column.model_copy(update={"table": tables.name_of(column.table)})
        for column in contract.source_columns
    )
    exceptions = {tables.name_of(table): hours for table, hours in contract.freshness_exceptions.items()}
    return contract.model_copy(update={"source_columns": columns, "freshness_exceptions": exceptions})


def unknown_tables(contracts: Mapping[str, MetricContract], known: set[str]) -> list[Problem]:
    named = [
        (table, location)
        for contract in contracts.values()
        for table, location in (
            *((column.table, column.location("table")) for column in contract.source_columns),
            *((table, contract.location("freshness_exceptions")) for table in contract.freshness_exceptions),
        )
    ]
    return [
        Problem(f"unknown table `{table}`", location, did_you_mean(table, known))
        for table, location in named
        if table not in known
    ]


def unanswerable_ranges(contracts: Mapping[str, MetricContract], layer: SemanticLayer) -> list[Problem]:
    problems = []
    for metric, contract in contracts.items():
        for bounds in contract.value_range:
            if bounds.grain is None and layer.needs_time(metric):
                message = f"`{metric}` has no value over all data, so its `value_range` needs a `grain`"
                problems.append(
                    Problem(message, bounds.location(), f"add `grain: {layer.time_grain(metric)}`")
                )
            elif bounds.grain or bounds.group_by:
                by_time = (f"metric_time__{bounds.grain}",) if bounds.grain else ()
                try:
                    compile_query(layer, Query((metric,), by_time + bounds.group_by))
                except InvalidError as error:
                    here = bounds.location("group_by" if bounds.group_by else "grain")
                    problems += [Problem(p.message, p.location or here, p.hint) for p in error.problems]
    return problems


def find_owners(
    contract: MetricContract, metric: str, layer: SemanticLayer, tables: Tables
) -> tuple[str, ...]:
    """The nearest that is named: by the contract, the metric, its semantic models, or their models."""
    spec = layer.metrics[metric]
    if own := contract.owner or owners_in(spec.all_meta, spec.group):
        return own
    inherited = (
        owners_in(model.all_meta, model.group) or tables.by_name[model.model_name].owners
        for model in layer.models_of(metric)
    )
    return tuple(dict.fromkeys(owner for owners in inherited for owner in owners))
