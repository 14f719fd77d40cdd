"""Projects of any size. Each domain has 3 sources, 60 models of about 40 columns, and 30 metrics."""

import random
from pathlib import Path

import duckdb
import yaml

NOW = "2026-03-31T12:00:00Z"
_AREAS = ("retail", "billing", "ads", "supply", "support", "travel", "lending", "media", "payroll", "fleet")
_FACETS = ("margin", "refunds", "delivery", "loyalty", "promo", "risk", "tax", "basket", "churn", "cohort")
_AMOUNTS = [
    f"{part}_{unit}" for part in ("gross", "net", "tax", "fee", "cost") for unit in ("usd", "eur", "local")
]
_LABELS = [
    f"{of}_{what}"
    for of in ("origin", "target", "billing", "shipping", "account")
    for what in ("code", "name", "tier", "zone")
]
_SOURCES = {"orders": "order_id", "customers": "customer_id", "products": "product_id"}
_FACT_KEYS = ["order_id", "customer_id", "product_id", "status", "created_at"]
_ROWS = {"orders": 3000, "customers": 300, "products": 50}


def domain_name(number: int) -> str:
    return _AREAS[number % len(_AREAS)] + (str(number // len(_AREAS) + 1) if number >= len(_AREAS) else "")


def write_project(folder: Path, domains: int) -> None:
    for part in ("models", "metrics"):
        (folder / part).mkdir(parents=True)
    (folder / "semantic.yml").write_text("warehouse: duckdb:///warehouse.duckdb\nname: company\n")
    with duckdb.connect(folder / "warehouse.duckdb") as warehouse:
        for number in range(domains):
            domain = domain_name(number)
            _load_sources(warehouse, domain)
            (folder / "models" / domain).mkdir()
            for name, sql in _models(domain, domain_name(number - number % 3), random.Random(number)).items():
                (folder / "models" / domain / f"{name}.sql").write_text(sql)
            (folder / "metrics" / f"{domain}.yml").write_text(
                yaml.safe_dump(_semantics(domain), sort_keys=False)
            )


def _load_sources(warehouse: duckdb.DuckDBPyConnection, domain: str) -> None:
    amounts = [
        f"(20 + hash(i, {n}, '{domain}') % 6000 / 100)::decimal(12, 2) as {name}"
        for n, name in enumerate(_AMOUNTS)
    ]
    labels = [f"'v' || (i + {n}) % 7 as {name}" for n, name in enumerate(_LABELS)]
    status = f"if(hash(i, '{domain}') % 10 < 7, 'confirmed', ['pending', 'cancelled'][1 + i % 2]) as status"
    warehouse.execute(f"create schema {domain}")
    for table, key in _SOURCES.items():
        keys = [
            f"i % {_ROWS[other]} as {name}"
            for other, name in _SOURCES.items()
            if table == "orders" or name == key
        ]
        time = f"timestamp '2026-03-31 11:00:00' - to_minutes(i * {90 * 1440 // _ROWS[table]}) as created_at"
        columns = ", ".join([*keys, status, time, *amounts, *labels])
        warehouse.execute(
            f"create table {domain}.{table} as select {columns} from range({_ROWS[table]}) t(i)"
        )


def _models(domain: str, hub: str, dice: random.Random) -> dict[str, str]:
    """`hub` is the domain whose customers this one shares."""
    models = {f"stg_{domain}_{table}": _staging(domain, table, dice) for table in _SOURCES}
    parents = [f"stg_{domain}_orders"]
    lookups = [
        (f"stg_{hub}_customers", "customer_id"),
        (f"stg_{domain}_customers", "customer_id"),
        (f"stg_{domain}_products", "product_id"),
    ]
    for prefix, count in (("base", 7), ("int", 10), ("calc", 20), ("fct", 20)):
        names = [f"{prefix}_{domain}_{_FACETS[n % 10]}" + "_detail" * (n >= 10) for n in range(count)]
        for n, name in enumerate(names):
            models[name] = _enriched(parents[n % len(parents)], *dice.choice(lookups), dice)
        parents = names
    return models


def _staging(domain: str, table: str, dice: random.Random) -> str:
    keys = _FACT_KEYS if table == "orders" else [_SOURCES[table], "status", "created_at"]
    amounts = [
        f"cast({name} as decimal(18, 2)) as {name}" if dice.random() < 0.4 else name for name in _AMOUNTS
    ]
    labels = [f"lower(trim({name})) as {name}" if dice.random() < 0.4 else name for name in _LABELS]
    columns = ",\n        ".join([*keys, *amounts, *labels])
    return f"""with source as (
    select * from {{{{ source('{domain}', '{table}') }}}}
),

renamed as (
    select
        {columns}
    from source
)

select * from renamed
"""


def _enriched(parent: str, lookup: str, key: str, dice: random.Random) -> str:
    def amount(name: str) -> str:
        other = dice.choice(_AMOUNTS)
        forms = [
            f"coalesce(facts.{name}, 0)",
            f"round(facts.{name} + facts.{other} / 100, 2)",
            f"greatest(facts.{name}, lookup.{other} / 10)",
        ]
        return f"{dice.choice(forms)} as {name}" if dice.random() < 0.25 else f"facts.{name}"

    def label(name: str) -> str:
        forms = [
            f"coalesce(lookup.{name}, facts.{name})",
            f"case when facts.net_usd > 50 then 'high' else facts.{name} end",
        ]
        return f"{dice.choice(forms)} as {name}" if dice.random() < 0.15 else f"facts.{name}"

    columns = ",\n    ".join(
        [*(f"facts.{name}" for name in _FACT_KEYS), *map(amount, _AMOUNTS), *map(label, _LABELS)]
    )
    return f"""with facts as (
    select * from {{{{ ref('{parent}') }}}}
    where {dice.choice(_AMOUNTS)} >= 0
)

select
    {columns}
from facts
left join {{{{ ref('{lookup}') }}}} as lookup on lookup.{key} = facts.{key}
"""


def _semantics(domain: str) -> dict:
    tables = [{"name": table, "loaded_at_field": "created_at"} for table in _SOURCES]
    document: dict = {"sources": [{"name": domain, "tables": tables}], "semantic_models": [], "metrics": []}
    for n, facet in enumerate(_FACETS):
        name = f"{domain}_{facet}"
        document["semantic_models"].append(
            {
                "name": name,
                "model": f"ref('fct_{name}{'_detail' * (n % 2)}')",
                "defaults": {"agg_time_dimension": "created_at"},
                "entities": [{"name": f"{name}_row", "type": "primary", "expr": "order_id"}],
                "dimensions": [
                    {"name": "created_at", "type": "time", "type_params": {"time_granularity": "day"}},
                    {"name": "status", "type": "categorical"},
                ],
                "measures": [
                    {"name": f"{name}_amount", "agg": "sum", "expr": _AMOUNTS[n]},
                    {"name": f"{name}_rows", "agg": "sum", "expr": "1"},
                ],
            }
        )
        confirmed = f"{{{{ Dimension('{name}_row__status') }}}} = 'confirmed'"
        metrics = {
            "value": {"type": "simple", "type_params": {"measure": f"{name}_amount"}},
            "orders": {"type": "simple", "type_params": {"measure": f"{name}_rows"}},
            "rate": {
                "type": "ratio",
                "type_params": {
                    "numerator": {"name": f"{name}_orders", "filter": confirmed},
                    "denominator": f"{name}_orders",
                },
            },
        }
        terms = {
            "value": {"value_range": {"min": 500, "max": 3000, "grain": "day"}, "freshness_sla_hours": 48},
            "orders": {},
            "rate": {"value_range": {"min": 0.35, "max": 1, "grain": "week"}},
        }
        for what, metric in metrics.items():
            label, contracts = f"{name} {what}".replace("_", " ").title(), {"owner": domain, **terms[what]}
            document["metrics"].append(
                {"name": f"{name}_{what}", "label": label, **metric, "contracts": contracts}
            )
    return document
