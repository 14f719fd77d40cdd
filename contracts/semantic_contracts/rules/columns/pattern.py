"""Each value matches its column's pattern and format."""

from sqlglot import exp

from semantic_contracts.findings import Kind
from semantic_contracts.measure.planner import Results
from semantic_contracts.rules.base import Verdict
from semantic_contracts.rules.rows import ValueRule

IS_RE2 = "is_re2"
"""Marks a pattern that must mean on every engine what it means to RE2."""

_DATE = r"[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
_OCTET = r"(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_LABEL = r"[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?"
_HEX = r"[0-9A-Fa-f]{1,4}"
_GROUPS = rf"({_HEX}(:{_HEX}){{0,6}})?"
_TIME = r"([01][0-9]|2[0-3]):[0-5][0-9]:([0-5][0-9]|60)(\.[0-9]+)?"
_FORMATS = {
    "email": r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+",
    "uuid": r"[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}",
    "uri": r"[A-Za-z][A-Za-z0-9+.-]*:\S+",
    "url": r"[A-Za-z][A-Za-z0-9+.-]*://[^\s/?#]+\S*",
    "hostname": rf"{_LABEL}(\.{_LABEL})*",
    "ipv4": rf"{_OCTET}(\.{_OCTET}){{3}}",
    "ipv6": rf"{_HEX}(:{_HEX}){{7}}|{_GROUPS}::{_GROUPS}(:?{_OCTET}(\.{_OCTET}){{3}})?",
    "phone": r"\+?[(]?[0-9]([ ().-]{0,2}[0-9]){6,14}",
    "date": _DATE,
    "date-time": rf"{_DATE}[Tt ]{_TIME}([Zz]|[+-][0-9]{{2}}(:?[0-9]{{2}})?)?",
}


class PatternRule(ValueRule):
    kind = Kind.PATTERN
    keys = ("pattern", "format")

    @property
    def patterns(self) -> dict[str, str]:
        """By what each is called in a finding."""
        rules = self.declared.rules
        patterns = {} if rules.pattern is None else {f"`{rules.pattern}`": rules.pattern}
        if rules.format:
            patterns[f"the {rules.format} format"] = f"^({_FORMATS[rules.format]})$"
        return patterns

    @property
    def fault(self) -> str:
        return f"does not match {' and '.join(self.patterns)}"

    def offends(self) -> exp.Expr:
        text = exp.cast(self.context.catalog.column(self.column), "text")
        matches = [
            exp.RegexpLike(this=text.copy(), expression=exp.Literal.string(each))
            for each in self.patterns.values()
        ]
        for match in matches:
            match.meta[IS_RE2] = True
        return exp.not_(exp.and_(*matches))

    def judge(self, results: Results) -> Verdict:
        expected = " and ".join(self.patterns)
        hint = "Ask the table's producer. If such values are right, widen the rule."
        return self.verdict(results, self.fault, expected=expected, hint=hint)
