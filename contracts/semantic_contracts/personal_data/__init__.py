"""Guesses whether a value or a column holds personal data."""

from semantic_contracts.personal_data.shapes import looks_personal
from semantic_contracts.personal_data.suggestions import Suggestion, contradicts_none, suggest_class

__all__ = ["Suggestion", "contradicts_none", "looks_personal", "suggest_class"]
