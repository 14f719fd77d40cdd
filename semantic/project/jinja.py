"""The Jinja that projects may use, in a sandbox."""

import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from semantic_lineage.core.errors import EvaluationError

if TYPE_CHECKING:
    from semantic_metrics.resolve.sandbox import Sandbox

JINJA = re.compile(r"\{[{%#]")
_UNSET: Any = object()
_SECRET_PREFIX = "DBT_ENV_SECRET_"


def render(text: str, names: Mapping[str, Any]) -> str:
    """Raises EvaluationError where the template needs more than `names`."""
    if not JINJA.search(text):
        return text
    try:
        return _environment().render(text, {"env_var": _public_env_var, **names})
    except Exception as error:  # A template can raise anything that Python can.
        line = f" on line {error.lineno}" if hasattr(error, "lineno") else ""
        raise EvaluationError(f"{error}{line}") from None


def env_var(name: str, default: Any = _UNSET) -> Any:
    value = os.environ.get(name, default)
    if value is _UNSET:
        raise LookupError(f"the environment variable {name} is not set")
    return value


def _public_env_var(name: str, default: Any = _UNSET) -> Any:
    """What a model renders is stored and shown, so as in dbt only a profile may read a secret."""
    if name.startswith(_SECRET_PREFIX):
        raise LookupError(f"{name} is a secret, which only profiles.yml may read")
    return env_var(name, default)


def var_reader(variables: Mapping[str, Any], names: Mapping[str, Any]) -> Callable[..., Any]:
    """dbt's `var`. A value that is text is itself a template, rendered with `names`."""

    def var(name: str, default: Any = _UNSET) -> Any:
        if name in variables:
            value = variables[name]
            return render(value, names) if isinstance(value, str) else value
        if default is _UNSET:
            raise LookupError(f"the variable `{name}` has no value; set it under `vars:`")
        return default

    return var


@cache
def _environment() -> "Sandbox":
    from semantic_metrics.resolve.sandbox import Sandbox

    environment = Sandbox(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
    # dbt's filters only mark how to read the text, which here is the business of whoever reads it.
    environment.filters.update(
        dict.fromkeys(("as_bool", "as_native", "as_number", "as_text"), lambda value: value)
    )
    return environment
