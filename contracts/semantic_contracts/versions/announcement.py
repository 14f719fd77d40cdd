"""What the consumers of a dataset are told when a version of its contract is published."""

from semantic_contracts.findings import MAX_VALUES, Detail, Finding, Kind, Status, Subject, digest
from semantic_contracts.versions.audience import Audience
from semantic_contracts.versions.changes import deprecation_notice
from semantic_contracts.wording import counted, listed


def announcement(audience: Audience) -> Finding:
    revision = audience.revision
    contract, version = revision.contracts[-1], revision.versions[1]
    breaking = revision.breaking
    changes = [audience.sentence(each) for each in sorted(revision.changes, key=lambda c: c not in breaking)]
    deprecated = {path: field for path, field in contract.all_fields() if field.deprecated}
    last_days = {
        path: field.deprecated.remove_after.isoformat()
        for path, field in deprecated.items()
        if field.deprecated and field.deprecated.remove_after
    }
    # A table's own rules concern all who read it, as does its first version.
    concerned = [change.field for change in revision.changes] if revision.old else [None]
    concerned += [pair for pair in revision.pairs if pair.new_path in deprecated]
    metrics = tuple(dict.fromkeys(metric for pair in concerned for metric in audience.readers(pair)))

    news = listed(changes) or ("nothing changed in meaning" if revision.old else "its first version")
    return Finding(
        id=digest("published", revision.dataset, str(version)),
        kind=Kind.CONTRACT_CHANGE,
        level=Status.WARN,
        subject=revision.dataset,
        about=Subject(revision.dataset),
        message=f"{revision.dataset} {version} was published"
        + (f" with {counted(len(breaking), 'breaking change')}" if breaking else "")
        + f": {news}",
        metrics=metrics,
        owners=audience.consumers(metrics),
        observed={
            "version": str(version),
            "previous": str(revision.versions[0]) if revision.old else None,
            "changes": changes[:MAX_VALUES],
            "remove_after": last_days,
        },
        details=tuple(
            Detail("migrate", f"{path} {deprecation_notice(each)}") for path, each in deprecated.items()
        ),
        location=contract.location("version"),
        hint=f"Move off the deprecated fields, the first by {min(last_days.values())}." if last_days else "",
    )
