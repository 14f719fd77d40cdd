"""Contracts for the semantic layer.

    import semantic

    report = semantic.Project.load("path/to/project").check()

The names in `__all__` are the public API. Every module below this one is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from semantic_lineage.core.errors import EvaluationError, InvalidError, SemanticError

if TYPE_CHECKING:
    from semantic.api import Project
    from semantic.results.report import Report
    from semantic_contracts.findings import Finding

__all__ = ["EvaluationError", "Finding", "InvalidError", "Project", "Report", "SemanticError"]

# Imported on first use, so that `semantic --help` loads no SQL engine.
_MODULES = {
    "Project": "semantic.api",
    "Report": "semantic.results.report",
    "Finding": "semantic_contracts.findings",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'semantic' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
