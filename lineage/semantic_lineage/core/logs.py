"""Errors that the program gets along without. They go to the `semantic` logger, which `--debug` shows."""

import logging
from contextlib import suppress
from types import TracebackType

from semantic_lineage.core.errors import DataError

LOGGER = logging.getLogger("semantic")


def safe_message(error: BaseException) -> str:
    """An engine's complaint about a value quotes it, and does not say which column it is from."""
    return error.without_values if isinstance(error, DataError) else str(error)


class passed_over(suppress):
    """Like `suppress`, but the error is logged, at the line that passed it over."""

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        is_passed_over = super().__exit__(kind, error, trace)
        if error and is_passed_over:
            LOGGER.debug("passed over: %s", safe_message(error), stacklevel=2)
        return is_passed_over
