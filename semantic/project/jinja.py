"""The Jinja that projects may use, in a sandbox."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING, Any

from semantic_lineage.core.errors import EvaluationError

if TYPE_CHECKING:
    from semantic_metrics.resolve.sandbox import Sandbox

JINJA = re.compile(r"\{[{%#]")
CLOCK = re.compile(r"run_started_at|invocation_id|modules\.(datetime|pytz)")
_UNSET: Any = object()
_SECRET_PREFIX = "DBT_ENV_SECRET_"


@dataclass(eq=False)
class Environment:
    """The environment's variables, as templates read them."""

    from_file: Mapping[str, str] = field(default_factory=dict)
    """Those of a `.env` file, which the shell's override."""
    read: dict[str, str] = field(default_factory=dict)

    def get(self, name: str) -> str | None:
        return os.environ.get(name, self.from_file.get(name))

    def secret(self, name: str, default: Any = _UNSET) -> Any:
        """A profile's `env_var`."""
        if (value := self.get(name)) is None and default is _UNSET:
            raise LookupError(f"the environment variable {name} is not set")
        return default if value is None else value

    def public(self, name: str, default: Any = _UNSET) -> Any:
        """What a model renders is stored, so as in dbt only a profile may read a secret."""
        if name.startswith(_SECRET_PREFIX):
            raise LookupError(f"{name} is a secret, which only profiles.yml may read")
        return self.secret(name, default)

    def noted(self, name: str, default: Any = _UNSET) -> Any:
        """A model's `env_var`. Its value is kept out of all that is shown."""
        value = self.public(name, default)
        if self.get(name) is not None:
            self.read[name] = value
        return value


def render(text: str, names: Mapping[str, Any]) -> str:
    """Raises EvaluationError where the template needs more than `names`."""
    if not JINJA.search(text):
        return text
    try:
        return _sandbox().render(text, names)
    except Exception as error:  # A template can raise anything that Python can.
        line = f" on line {error.lineno}" if hasattr(error, "lineno") else ""
        raise EvaluationError(f"{error}{line}") from None


def value_of(expression: str, names: Mapping[str, Any]) -> Any:
    values: list[Any] = []
    render(f"{{{{ keep({expression}) }}}}", {**names, "keep": values.append})
    return values[0]


def clock_names(now: datetime) -> dict[str, Any]:
    """dbt's `run_started_at` and `modules`, with a clock that stands at `now`."""
    import pytz  # type: ignore[import-untyped]

    utc = now.astimezone(UTC)
    naive = utc.replace(tzinfo=None)
    moments: dict[str, Any] = {
        "now": lambda tz=None: utc.astimezone(tz) if tz else naive,
        "utcnow": lambda: naive,
    }
    times = {"datetime": moments | {"today": lambda: naive}, "date": {"today": utc.date}}
    zones = {"timezone": pytz.timezone, "utc": UTC, "UTC": UTC}
    return {"run_started_at": utc, "modules": {"datetime": times | {"timedelta": timedelta}, "pytz": zones}}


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
def _sandbox() -> "Sandbox":
    from semantic_metrics.resolve.sandbox import Sandbox

    environment = Sandbox(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
    # dbt's filters only mark how to read the text, which here is the business of whoever reads it.
    environment.filters.update(
        dict.fromkeys(("as_bool", "as_native", "as_number", "as_text"), lambda value: value)
    )
    return environment
