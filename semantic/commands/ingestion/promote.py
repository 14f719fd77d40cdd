"""Publishes a landed batch in one transaction, or not at all."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import datetime

from sqlglot import exp

from semantic.commands.check import CheckOptions, check
from semantic.commands.ingestion.rejections import Gate
from semantic.engine.evaluate import NothingToCheckError
from semantic.engine.selection import Selection, metrics_matching
from semantic.engine.session import Session, best_known_graph, described_sources, metric_graph
from semantic.engine.views import known_table, locate
from semantic.project.manifest import Manifest
from semantic.results.report import Report
from semantic.warehouse.base import Relation, Warehouse
from semantic_contracts.findings import Check, Finding, Kind, Status, Subject, digest
from semantic_contracts.wording import counted
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import safe_message
from semantic_lineage.core.names import find_name


def promote(
    manifest: Manifest, table: str, source: str, now: datetime | None, fail_on: str, *, notify: bool = True
) -> Report:
    name = known_table(manifest, table)
    report = _promote(manifest, name, source, now, fail_on)
    if not notify:
        return report
    gate = Gate(manifest, name, "promote", lambda: best_known_graph(manifest))
    against = (each for each in report.findings if replace(report, findings=[each]).exit_code(fail_on))
    reasons = list(dict.fromkeys(map(_reason, against))) or ["it could not be written"]
    try:
        if report.outcome["promoted"]:
            return replace(report, notifications=gate.passed(report.run.at))
        return replace(report, notifications=gate.rejected("was refused a batch", reasons, report.run.at))
    except EvaluationError as error:
        return replace(report, errors=[*report.errors, f"its owners could not be told: {error}"])


def _reason(finding: Finding) -> str:
    """Not its message, whose values and counts differ from batch to batch."""
    if finding.level == Status.ERROR:
        return f"{finding.subject} could not be checked"
    return f"{finding.subject} breaks its {finding.kind.replace('_', ' ')} rule"


def _promote(manifest: Manifest, name: str, source: str, now: datetime | None, fail_on: str) -> Report:
    """Only what depends on the table has a say. What could not be checked holds the batch back too."""
    target = manifest.tables.relation(name)
    with Session(manifest, others=[source]) as session:
        warehouse = session.warehouse
        batch = locate(manifest, warehouse, name, source, is_exact=True)
        judged = warehouse.checksum(batch)
        columns = warehouse.describe([target, batch])
        held, landed_rows = (_count(warehouse, each) if each in columns else 0 for each in (target, batch))
    report = _check_dependents(manifest, name, CheckOptions(now=now, overrides={name: source}))
    for column in columns.get(target, ()):
        if find_name(column, columns.get(batch, ())) is None:
            report = _with_lacking_column(report, Subject(name, column.lower()))
    dataset = manifest.datasets.get(name)
    has_a_say = dataset and (dataset.guarantees.row_count or not dataset.level(Kind.VOLUME))
    if landed_rows * 2 < held and not has_a_say:
        report = _with_shrinking(report, name, held, landed_rows)
    if report.exit_code(fail_on):
        return replace(report, outcome={"promoted": False})
    try:
        with Session(manifest, others=[source], is_writable=True) as session:
            batch = locate(manifest, session.warehouse, name, source, is_exact=True)
            rows = session.warehouse.replace_rows(target, batch, judged)
    except EvaluationError as error:
        return replace(
            report, outcome={"promoted": False}, errors=[f"{name} is unchanged: {safe_message(error)}"]
        )
    return replace(report, outcome={"promoted": True, "rows": rows, "replaced": held})


def _count(warehouse: Warehouse, relation: Relation) -> int:
    return int(warehouse.run(exp.select("count(*)").from_(warehouse.table(relation)))[0][0])


def _check_dependents(manifest: Manifest, name: str, options: CheckOptions) -> Report:
    """A contract that only refers to a changed table is asked about that reference and nothing else."""
    changed = {name, *manifest.models.below([name])}
    referring = dict.fromkeys(_references_to(manifest, changed))
    readers = _readers(manifest, name, changed)
    own = replace(options, selection=Selection(readers or [f"source:{name}"]))
    if not referring:
        return check(manifest, own)
    selectors, columns = zip(*referring, strict=True)
    try:
        others = check(
            manifest, replace(options, selection=Selection(selectors, (Kind.REFERENCE, Kind.CARDINALITY)))
        )
    except NothingToCheckError:  # Their contracts turn those kinds off.
        return check(manifest, own)
    subjects = {*columns, str(Subject())}
    report = check(manifest, own) if readers else replace(others, metrics={}, findings=[], checks=[])
    return _joined(
        report,
        [finding for finding in others.findings if finding.subject.lower() in subjects],
        [each for each in others.checks if each.subject.lower() in subjects],
    )


def _readers(manifest: Manifest, name: str, changed: Collection[str]) -> list[str]:
    """Selectors for the metrics that read or declare a changed table, and for the contracts on one."""
    metrics = metrics_matching(
        f"source:{name}", manifest, metric_graph(manifest, described_sources(manifest))
    )
    metrics |= {
        metric
        for metric, contract in manifest.contracts.items()
        if any(column.table in changed for column in contract.source_columns)
    }
    tables = (table for table in manifest.datasets if table in changed)
    return [*(f"metric:{metric}" for metric in sorted(metrics)), *(f"source:{table}" for table in tables)]


def _references_to(manifest: Manifest, changed: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each column that refers to a changed table, after a selector for the contract that says so."""
    for table, dataset in manifest.datasets.items():
        for path, field in dataset.all_fields():
            if field.parent.table in changed:
                yield f"source:{table}", f"{table}.{path}".lower()
    for metric, contract in manifest.contracts.items():
        for rules in contract.source_columns:
            if rules.parent.table in changed:
                yield f"metric:{metric}", f"{rules.table}.{rules.column}".lower()


def _with_lacking_column(report: Report, about: Subject) -> Report:
    column = str(about)
    if any(finding.subject.lower() == column for finding in report.findings):
        return report
    finding = Finding(
        id=digest(Kind.SCHEMA, column, "not in the batch"),
        kind=Kind.SCHEMA,
        level=Status.WARN,
        subject=column,
        about=about,
        message=f"{column} is not in the batch, so promoting it sets every row to NULL or the default",
        hint="Add the column to the batch. `--fail-on warn` holds such a batch back.",
    )
    return _joined(report, [finding], [Check.of(finding)])


def _with_shrinking(report: Report, table: str, held: int, landed: int) -> Report:
    """A day's increment, taken for the whole table, would wipe out its history."""
    finding = Finding(
        id=digest(Kind.VOLUME, table, "shrinks"),
        kind=Kind.VOLUME,
        level=Status.WARN if landed else Status.FAIL,
        subject=table,
        about=Subject(table),
        message=f"promoting replaces all {counted(held, 'row')} of {table} with the batch's {landed:,}",
        observed={"rows": landed, "replaced": held},
        hint="To add rows, promote a view of the table's and the batch's. "
        "`--fail-on warn` holds such a batch back.",
    )
    return _joined(report, [finding], [Check.of(finding)])


def _joined(report: Report, findings: list[Finding], checks: list[Check]) -> Report:
    by_id = {finding.id: finding for finding in (*findings, *report.findings)}
    return replace(
        report,
        findings=sorted(by_id.values(), key=lambda finding: finding.order),
        checks=list(dict.fromkeys([*report.checks, *checks])),
    )
