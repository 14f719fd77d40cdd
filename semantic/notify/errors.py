from collections.abc import Mapping
from typing import Any

from semantic.io.network import NetworkError
from semantic_lineage.core.errors import SemanticError


class DeliveryError(SemanticError):
    """A channel did not take a message, and a later run tries again.

    The reason is stored and shown, so it never repeats an address, a secret or a server's own words.
    """

    unsent: Mapping[str, Any] | None = None
    """What is left of a body that goes out in several requests."""


class RefusedError(DeliveryError):
    """Trying again would get the same answer."""


class BusyError(DeliveryError):
    """The message was not taken, and a moment may be enough to change that."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


def undelivered(error: NetworkError) -> DeliveryError:
    """A message that may have arrived is not repeated at once."""
    return (BusyError if error.is_unreached else DeliveryError)(str(error))
