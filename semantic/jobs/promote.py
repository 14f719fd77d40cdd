"""Publishes a landed batch in one transaction, or not at all."""

from dataclasses import replace

from semantic.jobs.check import CheckOptions, check
from semantic.project.contents import Contents
from semantic.project.stand_ins import known_table, with_stand_ins
from semantic.report.model import Report
from semantic.warehouse.connect import connect
from semantic_contracts.privacy import safe_message
from semantic_lineage.problems import EvaluationError


def promote(contents: Contents, table: str, source: str, options: CheckOptions, fail_on: str) -> Report:
    """Only the metrics that read the table have a say. What could not be checked holds the batch back too."""
    name = known_table(contents, table)
    trial = with_stand_ins(contents, {name: source})
    target, batch = contents.tables.relation(name), trial.tables.relation(name)
    with connect(trial.connection) as warehouse:
        judged = warehouse.checksum(batch)
    report = check(trial, replace(options, select=(f"source:{name}",), is_trial=True))
    if report.exit_code(fail_on):
        return replace(report, outcome={"promoted": False})
    try:
        with connect(replace(trial.connection, is_writable=True)) as warehouse:
            rows = warehouse.replace_rows(target, batch, judged)
    except EvaluationError as error:
        return replace(
            report, outcome={"promoted": False}, errors=[f"{name} is unchanged: {safe_message(error)}"]
        )
    return replace(report, outcome={"promoted": True, "rows": rows})
