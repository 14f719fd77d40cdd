"""A dialect's case rules: when two identifiers are the same, and how results spell them."""

import re
from typing import NamedTuple

from sqlglot import Dialect, exp
from sqlglot.dialects.dialect import NormalizationStrategy

_NEEDS_NO_QUOTES = re.compile(r"[^\W\d][\w$]*")


class Name(NamedTuple):
    key: str
    """Equal for two names exactly when the engine takes them for the same."""
    shown: str
    spelled: str
    """As it was declared, which is what a pattern over column names is matched against."""


class CaseRules:
    def __init__(self, dialect: str) -> None:
        strategy = Dialect.get_or_raise(dialect).normalization_strategy
        self._folds_up = strategy is NormalizationStrategy.UPPERCASE
        self._quotes_keep_case = self._folds_up or strategy is NormalizationStrategy.LOWERCASE
        # MySQL is listed as case-sensitive for its tables' sake; its columns are not.
        self._keeps_case = strategy is NormalizationStrategy.CASE_SENSITIVE and dialect != "mysql"
        self._written: dict[tuple[str, object], Name] = {}

    def written(self, identifier: exp.Expr) -> Name:
        text, quoted = key = identifier.name, identifier.args.get("quoted")
        if key not in self._written:
            folded = Name(text.upper() if self._folds_up else text.lower(), text.lower(), text)
            self._written[key] = self.stored(text) if quoted or self._keeps_case else folded
        return self._written[key]

    def stored(self, text: str) -> Name:
        """A name as the warehouse's catalog spells it, which is how SQL spells it between quotes."""
        plain = _NEEDS_NO_QUOTES.fullmatch(text)
        if self._keeps_case or self._quotes_keep_case:
            return Name(text, text.lower() if plain and self._folds_up and text.isupper() else text, text)
        return Name(text.lower(), text.lower() if plain else text, text)
