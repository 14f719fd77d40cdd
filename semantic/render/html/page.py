"""Fills in the page. Every value is escaped, and its policy lets it load nothing and run only our scripts."""

import base64
import hashlib
import re
from collections.abc import Iterator
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from semantic.commands.report.dashboard import Dashboard, Health
from semantic.commands.report.trends import Trend
from semantic.render.html.charts import Chart
from semantic.results.details import details_in
from semantic.results.incidents import incidents
from semantic_contracts.spec.metric import MetricContract
from semantic_contracts.wording import counted, instant, listed, number, span

_HEALTH_WORDS = {
    Health.BROKEN: "Broken",
    Health.UNCHECKED: "Not checked",
    Health.STALE: "Stale",
    Health.REVIEW: "Awaiting review",
    Health.WARNING: "Warning",
    Health.HEALTHY: "Healthy",
}


def page(standing: Dashboard) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"counted": counted, "instant": instant, "listed": listed, "number": number}
    labels = {metric.name: metric.label for metric in standing.metrics}
    # A sentence about a metric starts with its name, and its owner knows it by its label.
    templates.filters["labelled"] = lambda text: re.sub(
        r"^\w+(?![\w.])", lambda word: labels.get(word[0], word[0]), text
    )
    templates.filters["opened_at"] = standing.opened_at.get
    templates.globals |= {
        "Chart": Chart,
        "Health": Health,
        "details_in": details_in,
        "readouts": _readouts,
        "terms": _terms,
        "words": _HEALTH_WORDS,
    }
    script = _joined("page.js", "graph.js", "explorer.js")
    return templates.get_template("page.html").render(
        standing=standing,
        incidents=incidents(standing.findings),
        labels=labels,
        style=_joined("theme.css", "page.css", "graph.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _joined(*names: str) -> Markup:
    return Markup("\n".join(files(__package__).joinpath(name).read_text(encoding="utf-8") for name in names))


def _readouts(trend: Trend) -> list[str]:
    return [
        f"{each.when}: {'no value' if each.value is None else number(each.value)}"
        + ", outside" * each.is_breach
        for each in trend.samples
    ]


def _terms(contract: MetricContract) -> Iterator[str]:
    yield from (
        f"Stays {each.phrase}" if each.phrase.startswith("at") else f"Stays within {each.phrase}"
        for each in contract.value_range
    )
    yield from (
        f"Moves at most {each.percent:g}% from one {each.grain} to the next" for each in contract.max_change
    )
    yield from (f"Each {each.grain} is in line with its history" for each in contract.anomaly)
    if terms := contract.restatement:
        most = "than usual" if terms.percent is None else f"than {terms.percent:g}%"
        yield f"A day is closed after {span(terms.after)}, and its month then moves no more {most}"
    if contract.freshness_sla_hours:
        yield f"Its data is at most {contract.freshness_sla_hours:g} h old"
    for column in contract.source_columns:
        if column.expected_values is not None:
            known = counted(len(column.expected_values), "known value")
            yield f"{column.table}.{column.column} holds only its {known}"
    yield "Its definition changes only with approval"
