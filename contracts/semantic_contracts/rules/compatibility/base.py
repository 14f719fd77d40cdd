"""The base of the rules that judge a dataset contract against its earlier version."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self

from semantic_contracts.findings import Finding, Subject, digest
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Rule
from semantic_contracts.versions.audience import Audience, RevisionContext
from semantic_contracts.versions.pairing import Pair
from semantic_contracts.versions.revision import Revision


class RevisionRule(Rule):
    name: ClassVar[str]
    """It is part of its findings' ids, so it never changes."""

    revision: Revision

    @classmethod
    def applies(cls, revision: Revision, context: RevisionContext) -> bool:
        return True

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        if not isinstance(context, RevisionContext):
            return
        for revision in context.revisions:
            # The old version's `severity` decides, as its mode does.
            if cls.applies(revision, context) and (level := revision.contracts[0].level(cls.kind)):
                yield cls(
                    context,
                    Subject.of(revision.dataset),
                    level,
                    revision.contracts[-1].location("version"),
                    revision=revision,
                    variant=cls.name,
                )

    @property
    def audience(self) -> Audience:
        return Audience(self.context, self.revision)

    def about(
        self, pair: Pair | None, text: str, metrics: Sequence[str] | None = None, **details: Any
    ) -> Finding:
        """A finding on a field, or else on the table, for its producers and its consumers."""
        audience = self.audience
        subject = Subject.of(audience.subject(pair.path if pair else ""))
        affected = audience.readers(pair) if metrics is None else tuple(metrics)
        return self.finding(
            f"{subject} {text}",
            subject=subject,
            metrics=affected,
            owners=(*audience.producers(pair), *audience.consumers(affected)),
            location=(pair and pair.new and pair.new.location()) or self.location,
            substance=frozenset({digest(text)}),
            **details,
        )
