"""An owner's channels, as `semantic.yml` gives them."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator

from semantic_metrics.spec import Spec


def _web_address(text: str) -> str:
    if not text.startswith(("http://", "https://", "${")):
        raise ValueError("must be an http(s) URL, or `${VARIABLE}` holding one")
    return text


class Owner(Spec):
    webhook: Annotated[str, AfterValidator(_web_address)] | None = None

    @property
    def channels(self) -> tuple[str, ...]:
        return ("webhook",) if self.webhook else ()


class Smtp(Spec):
    host: str


def find_recipients(
    declared: Mapping[str, Owner], smtp: Smtp | None, named: Mapping[str, object]
) -> dict[str, Owner]:
    """The owners that have a channel. `named` has every owner in use, with its dbt group's e-mail if any."""
    return {name: owner for name, owner in declared.items() if owner.channels}
