"""What the parts of one compiled query share."""

from collections.abc import Callable

from sqlglot import exp

from semantic_metrics.resolve.expressions import Namer
from semantic_metrics.resolve.namespace import Namespace
from semantic_metrics.resolve.request import Request


class QueryBuilder:
    """Collects a query's CTEs, each after those that it reads.

    A part that is computed from other metrics asks for them with `select`, as a request of its own.
    """

    def __init__(self, namespace: Namespace, render: Callable[["QueryBuilder", Request], exp.Select]) -> None:
        self.namespace = namespace
        self.dialect = namespace.dialect
        self.names = Namer()
        self.ctes: dict[str, exp.Select] = {}
        self._render = render
        self._added: dict[exp.Select, str] = {}

    def select(self, request: Request) -> exp.Select:
        return self._render(self, request)

    def add(self, wanted_name: str, select: exp.Select) -> str:
        """The name of a CTE that holds `select`: an earlier one, if that is the same."""
        if select not in self._added:
            self._added[select] = name = self.names.claim(wanted_name)
            self.ctes[name] = select
        return self._added[select]
