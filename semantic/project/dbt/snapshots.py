"""A snapshot's SQL is a bare select. For lineage it gets the history that dbt adds around it."""

from collections.abc import Mapping
from typing import Any

_HISTORY_COLUMNS = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")


def with_history(select: str, config: Mapping[str, Any]) -> str:
    """A query with the snapshot's columns and dependencies. It is traced, and never run."""
    key = _listed(config.get("unique_key")) or "1"
    moment = _listed(config.get("updated_at")) or "current_timestamp"
    by_time, checked = config.get("strategy") == "timestamp", config.get("check_cols")
    version = moment if by_time else "" if checked == "all" else _listed(checked)
    identity = ", ".join(filter(None, (key, version)))
    renamed = config.get("snapshot_meta_column_names") or {}
    values = (
        f"md5(concat({identity}))",
        moment,
        moment,
        f"lead({moment}) over (partition by {key} order by {moment})",
    )
    columns = dict(zip(_HISTORY_COLUMNS, values, strict=True))
    if config.get("hard_deletes") == "new_record":
        columns["dbt_is_deleted"] = f"({columns['dbt_scd_id']}) is null"
    added = ", ".join(f"{value} as {renamed.get(name) or name}" for name, value in columns.items())
    rows = f"select {'distinct ' if not version else ''}* from (\n{select.strip().rstrip(';')}\n) as selected"
    return (
        f"select *, {added} from ({rows}) as versions qualify row_number() over (partition by {identity}) = 1"
    )


def _listed(written: Any) -> str:
    return ", ".join(map(str, written)) if isinstance(written, list) else str(written or "")
