"""A batch's columns, beside those of the table that it is promoted to."""

from collections.abc import Mapping

from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.names import find_name


def paired_columns(own: Mapping[str, str], batch: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """By the table's spelling, in the batch's order: each side's type."""
    pairs = {}
    for name, batch_type in batch.items():
        if (found := find_name(name, own)) is None:
            raise EvaluationError(
                f"the batch has a column `{name}`, which would be lost; add it to the table first"
            )
        pairs[found] = own[found], batch_type
    return pairs
