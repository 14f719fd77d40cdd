"""Links a metric's finding to the findings upstream that may explain it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from semantic_contracts.findings import Finding, Kind, Status

_EFFECTS = (Kind.VALUE_RANGE,)
_LIKELIEST_FIRST = (Kind.SCHEMA, Kind.LINEAGE_CHANGE, Kind.VALUE_SET, Kind.REQUIRED, Kind.FRESHNESS)


def link_causes(findings: Sequence[Finding]) -> list[Finding]:
    upstream: dict[str, list[Finding]] = defaultdict(list)
    for kind in _LIKELIEST_FIRST:
        for finding in findings:
            if finding.kind == kind and finding.level != Status.ERROR:
                for metric in finding.metrics:
                    upstream[metric].append(finding)

    def explained(effect: Finding) -> Finding:
        causes = tuple(dict.fromkeys(cause.subject for cause in upstream[effect.subject]))
        if effect.kind not in _EFFECTS or effect.level == Status.ERROR or not causes:
            return effect
        return replace(effect, causes=causes, hint=f"Start with {causes[0]}.")

    return [explained(finding) for finding in findings]
