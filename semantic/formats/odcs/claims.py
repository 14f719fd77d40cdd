"""Settles a column's rules: on its field where they fit, and otherwise as conditions of the table."""

from semantic.formats.odcs import sql
from semantic.formats.odcs.draft import Claim, OdcsDraft, OdcsProperty, append, put
from semantic.formats.odcs.relationships import orphans_query
from semantic_contracts.findings import Kind
from semantic_contracts.spec.conditions import STARTS_WITH_OPERATOR

_KINDS = {
    "required": Kind.REQUIRED,
    "unique": Kind.UNIQUE,
    "enum": Kind.VALUE_SET,
    "constraints": Kind.CONSTRAINT,
    "pattern": Kind.PATTERN,
    "format": Kind.PATTERN,
    "references": Kind.REFERENCE,
}


def settle(draft: OdcsDraft, column: OdcsProperty) -> None:
    tolerances = {claim.tolerance for claim in column.claims}
    shared = next(iter(tolerances)) if len(tolerances) == 1 else None
    if shared:
        put(column.field, "tolerance", shared, column.claims[0].where)
    for claim in column.claims:
        if claim.tolerance != shared or (
            claim.key != "constraints" and column.field.get(claim.key, claim.value) != claim.value
        ):
            _as_condition(draft, column, claim)
            continue
        draft.note_level(_KINDS[claim.key], claim.level)
        if claim.key == "constraints":
            append(column.field, claim.key, claim.value, claim.where)
        else:
            put(column.field, claim.key, claim.value, claim.where)


def row_condition(column: OdcsProperty, claim: Claim) -> str:
    """What a good row meets."""
    if claim.key == "required":
        return f"{column.sql} IS NOT NULL"
    if claim.key == "enum":
        return sql.among(column.sql, claim.value, is_numeric=column.is_numeric)
    if claim.key == "pattern":
        return f"REGEXP_LIKE(CAST({column.sql} AS TEXT), {sql.string(claim.value)})"
    return f"{column.sql} {claim.value}" if STARTS_WITH_OPERATOR.match(claim.value) else str(claim.value)


def surplus_query(columns: list[str], *, is_percent: bool) -> str:
    """The rows beyond the first of each key. A key with a NULL repeats nothing."""
    is_whole = " AND ".join(f"{column} IS NOT NULL" for column in columns)
    surplus = f"SUM(CASE WHEN {is_whole} THEN key_rows - 1 ELSE 0 END)"
    measure = f"100.0 * {surplus} / SUM(key_rows)" if is_percent else surplus
    key = ", ".join(columns)
    counts = f"SELECT {key}, COUNT(*) AS key_rows FROM {sql.THIS} GROUP BY {key}"
    return f"SELECT COALESCE({measure}, 0) FROM ({counts}) AS key_counts"


def _as_condition(draft: OdcsDraft, column: OdcsProperty, claim: Claim) -> None:
    name, most = f"{column.name}: {claim.key}", claim.tolerance or "0"
    if claim.key == "unique":
        query = surplus_query([column.sql], is_percent=most.endswith("%"))
        draft.add_condition(claim.where, claim.level, name=name, query=query, max=most.removesuffix("%"))
    elif claim.key == "references":
        table, _, key = claim.value.rpartition(".")
        query = orphans_query([column.sql], table, [key])
        draft.add_condition(claim.where, name=f"{name} {claim.value}", query=query, max=0)
    else:
        condition = row_condition(column, claim)
        name = f"{column.name}: {claim.value}" if claim.key == "constraints" else name
        draft.add_condition(claim.where, claim.level, name=name, sql=condition, tolerance=claim.tolerance)
