"""Foreign keys."""

from semantic.formats.odcs import sql
from semantic.formats.odcs.draft import Claim, OdcsDraft, OdcsProperty
from semantic_contracts.findings import Kind
from semantic_lineage.core.errors import Location
from semantic_metrics.spec.base import LocatedDict, as_list


def steps_of(reference: str) -> list[str]:
    """An object and its properties, from `orders.id` or `other.yaml#/schema/orders/properties/id`."""
    path = reference.strip().rpartition("#")[2]
    return path.strip("/").split("/")[1::2] if "/" in path else path.split(".")


def read_relationships(draft: OdcsDraft, drafts: list[OdcsDraft]) -> None:
    for column in draft.columns:
        for written in column.written.get("relationships", ()):
            for target in as_list(written["to"]):
                _relate(draft, drafts, [column], [target], written.origin.of("to"))
    for written in draft.written.get("relationships", ()):
        _relate_listed(draft, drafts, written)


def _relate_listed(draft: OdcsDraft, drafts: list[OdcsDraft], written: LocatedDict) -> None:
    sources, targets = [steps_of(each) for each in as_list(written["from"])], as_list(written["to"])
    child = next((each for each in (draft, *drafts) if each.is_called(sources[0][0])), draft)
    columns = [
        column for steps in sources if child.is_called(steps[0]) and (column := child.column(steps[1:]))
    ]
    if len(columns) == len(sources) == len(targets):
        _relate(child, drafts, columns, targets, written.origin.of("to"))
    else:
        reason = f"the relationship to {', '.join(targets)} needs one declared property in `from` for each"
        draft.skip(reason, written.origin.of("from"), None, Kind.REFERENCE)


def _relate(
    draft: OdcsDraft,
    drafts: list[OdcsDraft],
    columns: list[OdcsProperty],
    targets: list[str],
    where: Location,
) -> None:
    keys = [key for target in targets if (key := _resolve(target, draft, drafts))]
    if len(keys) < len(targets) or len({table for table, _ in keys}) > 1:
        reason = f"{', '.join(targets)} is not a top-level key of one table in this project"
        draft.skip(reason, where, columns[0], Kind.REFERENCE)
    elif len(columns) == 1:
        columns[0].claims.append(Claim("references", ".".join(keys[0]), where))
    else:
        parent = keys[0][0]
        query = orphans_query([column.sql for column in columns], parent, [key for _, key in keys])
        name = f"({', '.join(column.name for column in columns)}) references {parent}"
        draft.add_condition(where, name=name, query=query, max=0)


def _resolve(target: str, draft: OdcsDraft, drafts: list[OdcsDraft]) -> tuple[str, str] | None:
    """A table that this file does not describe is taken to be in the same schema, under the name given."""
    name, *members = steps_of(target)
    if "://" in target or not members:
        return None
    parent = None if "#" in target else next((each for each in drafts if each.is_called(name)), None)
    if parent:
        return (parent.table, parent.column_name(members)) if len(members) == 1 else None
    if len(members) == 2 and "/" not in target:
        return f"{name}.{members[0]}", members[1]
    schema = draft.table.rpartition(".")[0]
    return (f"{schema}.{name}" if schema else name, members[0]) if len(members) == 1 else None


def orphans_query(columns: list[str], parent: str, keys: list[str]) -> str:
    is_whole = " AND ".join(f"child.{column} IS NOT NULL" for column in columns)
    matches = " AND ".join(
        f"parent.{sql.identifier(key)} = child.{column}" for column, key in zip(columns, keys, strict=True)
    )
    return (
        f"SELECT COUNT(*) FROM {sql.THIS} AS child WHERE {is_whole} "
        f"AND NOT EXISTS (SELECT 1 FROM {sql.identifier(*parent.split('.'))} AS parent WHERE {matches})"
    )
