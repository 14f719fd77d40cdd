"""Quality rules: the library's metrics, and SQL."""

import re
from dataclasses import dataclass, replace
from typing import Any

from semantic.formats.odcs import sql
from semantic.formats.odcs.claims import row_condition, surplus_query
from semantic.formats.odcs.draft import Claim, OdcsDraft, OdcsProperty
from semantic.formats.odcs.limits import OPERATORS, Limit, holds
from semantic_contracts.findings import Kind
from semantic_contracts.spec.conditions import STARTS_WITH_OPERATOR
from semantic_lineage.core.errors import Location, Problem
from semantic_lineage.core.names import did_you_mean
from semantic_metrics.spec.base import LocatedDict

_ARGUMENTS = {
    "nullValues": (),
    "missingValues": ("missingValues",),
    "invalidValues": ("validValues", "pattern"),
    "duplicateValues": ("properties",),
    "rowCount": (),
}
_RULES_OF_3_0 = {
    "nullCheck": "nullValues",
    "nullCount": "nullValues",
    "duplicateCount": "duplicateValues",
    "duplicatePercent": "duplicateValues",
    "validValues": "invalidValues",
}
_LEVELS = {"info": "warn", "warn": "warn", "warning": "warn", "error": "fail", "critical": "fail"}
_READ = ("type", "metric", "rule", "arguments", "validValues", "query", "unit", *OPERATORS)
_TABLE = re.compile(r"\$?(?<!\{)\{(object|table|model)\}")
_COLUMN = re.compile(r"\$?(?<!\{)\{(property|column|field)\}")


class _UntestableError(Exception):
    """Carries the reason."""


def read_quality(draft: OdcsDraft, drafts: list[OdcsDraft], column: OdcsProperty | None) -> None:
    written, into = (column.written, column.field) if column else (draft.written, draft.contract)
    for rule in written.get("quality", ()):
        facts = {key: value for key, value in rule.items() if key not in _READ}
        try:
            _Rule(rule, draft, drafts, column).read()
        except _UntestableError as error:
            label = rule.get("name") or rule.get("id") or rule.get("description", "").strip()
            subject = f"the quality rule `{label[:120]}`" if label else "a quality rule"
            draft.skip(f"{subject} {error}", rule.origin.location, column)
            facts = dict(rule)
        if facts.keys() - ({"name", "description"} if "query" in rule else set()):
            into["meta"].setdefault("quality", []).append(facts)


@dataclass(frozen=True)
class _Rule:
    written: LocatedDict
    draft: OdcsDraft
    drafts: list[OdcsDraft]
    column: OdcsProperty | None

    @property
    def where(self) -> Location:
        return self.written.origin.location

    @property
    def level(self) -> str | None:
        return _LEVELS.get(self.written.get("severity", "").lower())

    @property
    def is_percent(self) -> bool:
        usual = "percent" if self.written.get("rule") == "duplicatePercent" else "rows"
        return self.written.get("unit", usual).lower() in ("percent", "%")

    def read(self) -> None:
        kind = self.written.get("type", "library")
        named = self.written.get("metric") or self.written.get("rule")
        if kind == "sql":
            self._read_sql()
        elif kind == "custom":
            raise _UntestableError(f"is written for {self.written['engine']}")
        elif kind == "text" or not named:
            raise _UntestableError("is prose")
        elif (metric := _RULES_OF_3_0.get(named, named)) in _ARGUMENTS:
            self._read_metric(metric)
        else:
            raise _UntestableError(f"uses `{named}`, which is not in the standard's library")

    def _limits(self, *default: Limit) -> list[Limit]:
        limits = Limit.all_in(self.written)
        if limits is None:
            raise _UntestableError("compares with something other than a number")
        if not limits and not default:
            raise _UntestableError("has no operator, such as `mustBe`")
        return limits or list(default)

    def _arguments(self, metric: str) -> dict[str, Any]:
        arguments = dict(self.written.get("arguments", {}))
        if "validValues" in self.written:
            arguments["validValues"] = self.written["validValues"]
        for key, value in arguments.items():
            if key not in _ARGUMENTS[metric]:
                if hint := did_you_mean(key, _ARGUMENTS[metric]):
                    where = self.written.get("arguments", self.written).origin.of(key)
                    self.draft.problems.append(Problem(f"unknown argument `{key}`", where, hint))
                raise _UntestableError(f"has the argument `{key}`, which `{metric}` does not take")
            is_list = isinstance(value, list) and not any(isinstance(each, list | dict) for each in value)
            if not (isinstance(value, str) if key == "pattern" else is_list):
                message = f"`{key}` must be {'text' if key == 'pattern' else 'a list of values'}"
                self.draft.problems.append(Problem(message, self.written.origin.of("arguments")))
                raise _UntestableError("has a mistake")
        return arguments

    def _read_metric(self, metric: str) -> None:
        arguments = self._arguments(metric)
        if not self.is_percent and self.written.get("unit", "rows").lower() not in ("rows", "row"):
            raise _UntestableError(f"counts in `{self.written['unit']}`, not in rows or percent")
        # In 3.0 a list of valid values stands without an operator.
        is_bare = self.written.get("rule") in ("validValues", "nullCheck")
        for limit in self._limits(*(Limit.all_in({"mustBe": 0}) or []) if is_bare else ()):
            if metric == "rowCount":
                self._count_rows(limit)
            elif metric == "duplicateValues":
                self._count_duplicates(limit, arguments.get("properties") or [])
            elif self.column:
                self._count_offenders(self.column, metric, arguments, limit)
            else:
                raise _UntestableError(f"uses `{metric}`, which needs to be on a property")

    def _count_rows(self, limit: Limit) -> None:
        if self.is_percent:
            raise _UntestableError("gives a row count in percent, without saying of what")
        bounds, earlier = limit.bounds(is_count=True), self.draft.guaranteed("row_count") or {}
        if bounds and not bounds.keys() & earlier.keys():
            self.draft.guarantee("row_count", earlier | bounds, self.where)
            self.draft.note_level(Kind.VOLUME, self.level)
        else:
            self._add(f"rowCount {limit}", **limit.on(f"SELECT COUNT(*) FROM {sql.THIS}", is_count=True))

    def _count_duplicates(self, limit: Limit, properties: list[str | None]) -> None:
        names = [self.draft.column_name(name.split(".")) for name in properties if name]
        tolerance = limit.tolerance(is_percent=self.is_percent)
        if not names and not self.column:
            raise _UntestableError("needs `arguments.properties` to say which columns are the key")
        if tolerance and self.column and not names:
            self._claim(self.column, Claim("unique", True, self.where), tolerance)
        elif tolerance == "0":
            self.draft.keys.append(names)
            self.draft.note_level(Kind.UNIQUE, self.level)
        else:
            paths = [self.column.path] if self.column and not names else [name.split(".") for name in names]
            columns = [sql.identifier(*path) for path in paths]
            query = surplus_query(columns, is_percent=self.is_percent)
            name = f"duplicateValues of {', '.join(columns)} {limit}"
            self._add(name, **limit.on(query, is_count=not self.is_percent))

    def _count_offenders(
        self, column: OdcsProperty, metric: str, arguments: dict[str, Any], limit: Limit
    ) -> None:
        claims = [
            Claim(key, arguments[argument], self.where)
            for argument, key in (("validValues", "enum"), ("pattern", "pattern"))
            if argument in arguments
        ]
        missing = arguments.get("missingValues", [None, ""] if metric == "missingValues" else [None])
        if metric == "invalidValues" and not claims:
            raise _UntestableError("gives neither `validValues` nor `pattern`")
        if metric != "invalidValues" and missing == [None]:
            claims = [Claim("required", True, self.where)]
        elif metric == "missingValues":
            present = f"NOT ({sql.among(column.sql, missing, is_numeric=column.is_numeric)})"
            condition = f"{column.sql} IS NOT NULL AND {present}" if None in missing else present
            claims = [Claim("constraints", condition, self.where)]

        condition = " AND ".join(row_condition(column, claim) for claim in claims)
        tolerance = limit.tolerance(is_percent=self.is_percent)
        if not tolerance:
            template = sql.SHARE_OF_BREACHES if self.is_percent else sql.COUNT_OF_BREACHES
            query = template.replace("{object}", sql.THIS) % condition
            self._add(f"{metric} of {column.name} {limit}", **limit.on(query, is_count=not self.is_percent))
            return
        # A row that breaks two tests counts once against the rule's one tolerance.
        is_joint = len(claims) > 1 and tolerance != "0"
        for claim in [Claim("constraints", condition, self.where)] if is_joint else claims:
            self._claim(column, claim, tolerance)

    def _read_sql(self) -> None:
        query = self.written["query"].strip().rstrip(";").rstrip()
        if _COLUMN.search(query) and not self.column:
            raise _UntestableError("uses `{property}`, but is not on a property")
        for key, comparison in (("mustBe", "="), ("mustNotBe", "<>")):
            if (flag := str(self.written.get(key)).upper()) in ("TRUE", "FALSE"):
                self._add(None, **holds(self._filled(query), f"{comparison} {flag}"))
                return
        for limit in self._limits():
            if not self._read_as_row_condition(query, limit):
                is_count = re.match(r"select\s+count\s*\([^()]*\)\s+from\b", query, re.IGNORECASE)
                self._add(None, **limit.on(self._filled(query), is_count=bool(is_count)))

    def _read_as_row_condition(self, query: str, limit: Limit) -> bool:
        """Such a rule shares the table's one scan, and its finding can show the rows."""
        for template in (sql.COUNT_OF_BREACHES, sql.SHARE_OF_BREACHES):
            condition = sql.condition_in(query, template)
            tolerance = limit.tolerance(is_percent=template == sql.SHARE_OF_BREACHES)
            if not condition or not tolerance or _TABLE.search(condition):
                continue
            if self.column:
                rest = condition.removeprefix("{property} ")
                constraint = self._filled(rest if STARTS_WITH_OPERATOR.match(rest) else condition)
                self._claim(self.column, Claim("constraints", constraint, self.where), tolerance)
            else:
                self._add(
                    None, sql=self._filled(condition), tolerance=None if tolerance == "0" else tolerance
                )
            return True
        return False

    def _filled(self, query: str) -> str:
        """A query may name an object without its schema, since it runs on the contract's server."""

        def qualified(match: re.Match[str]) -> str:
            named = next((each for each in self.drafts if each.is_called(match[2])), None)
            is_cte = re.search(rf"\b{match[2]}\s+as\s*\(", query, re.IGNORECASE)
            return match[1] + sql.identifier(*named.table.split(".")) if named and not is_cte else match[0]

        # Odd pieces are string literals, which stay as they are.
        pieces = re.split(r"('[^']*')", query)
        pieces[::2] = [re.sub(r"(?i)\b((?:from|join)\s+)(\w+)\b(?![.(])", qualified, p) for p in pieces[::2]]
        filled = _TABLE.sub(sql.THIS, "".join(pieces))
        return _COLUMN.sub(lambda match: self.column.sql if self.column else match[0], filled)

    def _claim(self, column: OdcsProperty, claim: Claim, tolerance: str) -> None:
        column.claims.append(
            replace(claim, tolerance=None if tolerance == "0" else tolerance, level=self.level)
        )

    def _add(self, label: str | None, **condition: Any) -> None:
        name = self.written.get("name") or self.written.get("id") or label
        description = self.written.get("description")
        self.draft.add_condition(self.where, self.level, name=name, description=description, **condition)
