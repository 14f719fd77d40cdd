"""Open Semantic Interchange files, which dbt reads from 1.12 on, as semantic models and metrics."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from semantic.io.files import read_text
from semantic.project.dbt.packages import Packages
from semantic.project.documents import Documents
from semantic.project.tables import Tables
from semantic_lineage.core.errors import Location, Problem
from semantic_metrics.spec.metrics import Metric
from semantic_metrics.spec.semantic_models import SemanticModel

Json = Mapping[str, Any]
_AGGREGATIONS: dict[type, str] = {
    exp.Sum: "sum",
    exp.Avg: "average",
    exp.Min: "min",
    exp.Max: "max",
    exp.Count: "count",
    exp.Median: "median",
}


def read_osi_files(packages: Packages, tables: Tables, dialect: str, documents: Documents) -> None:
    project = packages.project
    # Where letter case does not count, both default folders are the same one.
    for file in {file.lower(): file for file in project.files("osi", (".json",))}.values():
        text = read_text(project.root, file)
        documents.texts.append(text)
        try:
            for model in json.loads(text)["semantic_model"]:
                _Model(model, tables, dialect, file, text).add_to(documents)
        except json.JSONDecodeError as error:
            documents.problems.append(Problem(f"not valid JSON: {error.msg}", Location(file, error.lineno)))
        except (LookupError, TypeError, AttributeError) as error:
            reason = (
                f"an entry lacks {error}" if isinstance(error, KeyError) else "an entry has the wrong shape"
            )
            documents.problems.append(Problem(f"is no OSI document: {reason}", Location(file)))


class _Model:
    def __init__(self, model: Json, tables: Tables, dialect: str, file: str, text: str) -> None:
        self._model, self._tables, self._dialect, self._file, self._text = model, tables, dialect, file, text
        self._fields = {
            dataset["name"]: {field["name"]: self._sql(field) for field in dataset.get("fields") or ()}
            for dataset in model["datasets"]
        }
        self._measures: dict[str, list[Json]] = {name: [] for name in self._fields}

    def add_to(self, documents: Documents) -> None:
        for metric in self._model.get("metrics") or ():
            name, where = metric["name"], self._place(metric["name"])
            try:
                *parts, whole = self._metrics(
                    name, sqlglot.parse_one(self._sql(metric), dialect=self._dialect)
                )
            except (SqlglotError, ValueError) as error:
                reason = str(error) if isinstance(error, ValueError) else "its expression does not parse"
                documents.spoil_metric({"name": name}, Problem(f"metric `{name}`: {reason}", where))
                continue
            for entry in (*parts, {**whole, "description": metric.get("description")}):
                documents.add_definition(Metric, entry, where, documents.metrics)
        for dataset in self._model["datasets"]:
            where = self._place(dataset["name"])
            documents.add_definition(
                SemanticModel, self._semantic_model(dataset), where, documents.semantic_models
            )

    def _semantic_model(self, dataset: Json) -> Json:
        name, key = dataset["name"], dataset.get("primary_key") or []
        kinds = {
            column: "unique" for each in dataset.get("unique_keys") or () for column in each if not each[1:]
        }
        kinds |= dict.fromkeys(key, "foreign" if key[1:] else "primary")
        # Entities join by their name, so a foreign key takes the name of the key that it refers to.
        refers_to = {
            column: other
            for each in self._model.get("relationships") or ()
            if each["from"] == name
            for column, other in zip(each["from_columns"], each["to_columns"], strict=False)
        }
        entities, dimensions = [], []
        for field in dataset.get("fields") or ():
            own, sql = field["name"], self._fields[name][field["name"]]
            if own in kinds or own in refers_to:
                is_renamed = own not in kinds and refers_to[own] not in self._fields[name]
                entity = refers_to[own] if is_renamed else own
                entities.append({"name": entity, "type": kinds.get(own, "foreign"), "expr": sql})
            elif (field.get("dimension") or {}).get("is_time"):
                daily = {"time_granularity": "day"}
                dimensions.append({"name": own, "type": "time", "expr": sql, "type_params": daily})
            else:
                dimensions.append({"name": own, "type": "categorical", "expr": sql})
        parts = {"entities": entities, "dimensions": dimensions, "measures": self._measures[name]}
        return with_osi_defaults(
            {"name": name, "model": f"ref('{self._built_as(dataset['source'])}')", **parts}
        )

    def _built_as(self, source: str) -> str:
        """The model. Its schema differs by target, so it counts only between two of one name."""
        *_, schema, table = ["", *source.lower().replace('"', "").replace("`", "").split(".")]
        sources = set(self._tables.sources.values())
        relations = {
            name: each.relation for name, each in self._tables.by_name.items() if name not in sources
        }
        named = [name for name, relation in relations.items() if relation.name.lower() == table]
        return min(named, key=lambda name: (relations[name].schema or "").lower() != schema, default=table)

    def _metrics(self, name: str, tree: exp.Expr) -> Iterator[Json]:
        """It comes after the metrics that it is made of. A ratio's two have the names that dbt gives."""
        tree = tree.unnest()
        if isinstance(tree, exp.AggFunc | exp.WithinGroup):
            self._add_measure(name, tree)
            yield {"name": name, "type": "simple", "type_params": {"measure": name}}
        elif isinstance(tree, exp.Div) and all(
            side.find(exp.AggFunc) for side in (tree.this, tree.expression)
        ):
            sides = {role: f"{name}_{role}" for role in ("numerator", "denominator")}
            yield from self._metrics(sides["numerator"], tree.this)
            yield from self._metrics(sides["denominator"], tree.expression)
            yield {"name": name, "type": "ratio", "type_params": sides}
        else:
            kinds = (exp.AggFunc, exp.WithinGroup)
            inner = [
                each
                for each in tree.walk(prune=lambda node: isinstance(node, kinds))
                if isinstance(each, kinds)
            ]
            if not inner:
                raise ValueError("its expression aggregates nothing")
            inputs = [f"{name}_part_{place + 1}" for place in range(len(inner))]
            for part, aggregate in zip(inputs, inner, strict=True):
                yield from ({**each, "hidden": True} for each in self._metrics(part, aggregate.copy()))
                aggregate.replace(exp.column(part))
            yield {
                "name": name,
                "type": "derived",
                "type_params": {"expr": tree.sql(self._dialect), "metrics": inputs},
            }

    def _add_measure(self, name: str, call: exp.Expr) -> None:
        measure: dict[str, Any] = {"name": name, "agg": _AGGREGATIONS.get(type(call))}
        value = call.this
        if isinstance(call, exp.WithinGroup) and isinstance(value, exp.PercentileCont | exp.PercentileDisc):
            is_discrete = isinstance(value, exp.PercentileDisc)
            settings = {"percentile": value.this.name, "use_discrete_percentile": is_discrete}
            measure |= {"agg": "percentile", "agg_params": settings}
            value = call.expression.expressions[0].this
        elif isinstance(value, exp.Distinct):
            is_counted = isinstance(call, exp.Count) and len(value.expressions) == 1
            measure["agg"], value = "count_distinct" if is_counted else None, value.expressions[0]
        if not measure["agg"]:
            raise ValueError(f"`{call.sql(self._dialect)}` is no aggregation that a measure can have")
        columns = list(value.find_all(exp.Column))
        holders = [
            dataset
            for dataset, fields in self._fields.items()
            if all(each.table == dataset if each.table else each.name in fields for each in columns)
        ]
        if not holders and len({each.table for each in columns}) > 1:
            raise ValueError("one aggregation reads several datasets")
        dataset = next(iter(holders or self._fields))

        def as_column(node: exp.Expr) -> exp.Expr:
            if not isinstance(node, exp.Column):
                return exp.Literal.number(1) if isinstance(node, exp.Star) else node
            sql = self._fields[dataset].get(node.name)
            written = sqlglot.parse_one(sql, dialect=self._dialect) if sql else exp.Column(this=node.this)
            return written if isinstance(written, exp.Column) else exp.paren(written)

        self._measures[dataset].append(measure | {"expr": value.transform(as_column).sql(self._dialect)})

    def _sql(self, entry: Json) -> str:
        """As in dbt: the standard SQL, else the first that is given."""
        spellings = entry["expression"]["dialects"]
        return str(min(spellings, key=lambda each: each["dialect"] != "ANSI_SQL")["expression"])

    def _place(self, name: str) -> Location:
        return Location(self._file, self._text.count("\n", 0, max(self._text.find(f'"{name}"'), 0)) + 1)


def with_osi_defaults(model: Json) -> Json:
    """OSI names no time for a metric, and needs no key."""
    times = [each["name"] for each in model.get("dimensions", ()) if each["type"] == "time"]
    has_key = any(each["type"] == "primary" for each in model.get("entities", ()))
    defaults = {"agg_time_dimension": times[0]} if times else {}
    return {**model, "defaults": defaults, "primary_entity": None if has_key else model["name"]}
