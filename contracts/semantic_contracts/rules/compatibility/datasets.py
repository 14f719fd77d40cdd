"""The gate on a dataset contract: no breaking change without a major version and every sign-off."""

from collections.abc import Iterator

from semantic_contracts.findings import Finding, Kind, Notice
from semantic_contracts.measure.planner import Results
from semantic_contracts.rules.base import Verdict
from semantic_contracts.rules.compatibility.base import RevisionRule
from semantic_contracts.rules.compatibility.notices import removal_is_breaking
from semantic_contracts.versions.audience import RevisionContext
from semantic_contracts.versions.changes import SchemaChange, changes_between
from semantic_contracts.versions.pairing import Pair
from semantic_contracts.versions.revision import Revision
from semantic_contracts.versions.semver import Bump
from semantic_contracts.wording import listed
from semantic_lineage.core.errors import EvaluationError

_EVERYONE = 1000  # Whoever must still sign is named, however many they are.


class CompatibilityRule(RevisionRule):
    kind = Kind.COMPATIBILITY
    name = "StaysCompatible"

    def judge(self, results: Results) -> Verdict:
        if self.revision.new is None:
            return self._removal()
        by_path: dict[str, list[SchemaChange]] = {}
        for change in self.revision.changes:
            by_path.setdefault(change.path, []).append(change)
        findings = [*self._downgrade(), *self._reuses(), *map(self._on_field, by_path.values())]
        notice: Notice | None = "needs_version" if self._needs_a_version else None
        return Verdict(tuple(filter(None, findings)), self._summary(), notice=notice)

    @property
    def _needs_a_version(self) -> bool:
        revision, (before, after) = self.revision, self.revision.versions
        return (
            not revision.breaking
            and bool(revision.changes)
            and after[:3] < before.after(revision.needed_bump)[:3]
        )

    def _removal(self) -> Verdict:
        if not removal_is_breaking(self):
            return Verdict(note="its contract was removed")
        consumers = listed(self.audience.consumers(self.audience.readers(None)), _EVERYONE) or "its metrics"
        hint = "Keep it, or first merge a version with `compatibility: none`, which warns its consumers."
        return Verdict((self.about(None, f"lost its contract, which protects {consumers}", hint=hint),))

    def _downgrade(self) -> Iterator[Finding]:
        before, after = self.revision.versions
        if after < before:
            hint = f"To undo a change, give it a new version, such as {self._least_version()}."
            yield self.about(None, f"went back from version {before} to {after}", (), hint=hint)

    def _reuses(self) -> Iterator[Finding]:
        fields = dict(self.revision.contracts[-1].all_fields())
        for path, taken in self.revision.reuses():
            hint = "Choose one that was never used: old rows and old readers still know its former meaning."
            yield self.about(Pair(path, path, None, fields[path]), f"reuses a retired {taken}", hint=hint)

    def _on_field(self, changes: list[SchemaChange]) -> Finding | None:
        revision, audience, pair = self.revision, self.audience, changes[0].field
        gone = next((change for change in changes if change.aspect in ("removed", "renamed")), None)
        if gone and (readers := audience.still_reading(gone.path)):
            hint = "Mark it `deprecated`, and remove it once no metric reads it. No sign-off allows this."
            return self.about(
                pair, f"{gone.text}, but is still read by {listed(readers)}", readers, hint=hint
            )

        breaking = [change for change in changes if revision.mode in change.breaks]
        if not breaking:
            return None
        consumers = audience.consumers(audience.readers(pair))
        missing = revision.unsigned(consumers)
        if revision.is_new_major and not missing:
            return None
        version = revision.versions[1] if revision.is_new_major else revision.versions[0].after(Bump.MAJOR)
        needs = [] if revision.is_new_major else [f"a new major version, {version}"]
        needs += [f"a sign-off from {listed(missing, _EVERYONE)}"] if missing else []
        hint = f"Set `version: {version}`."
        if consumers:
            sign_offs = f"sign_offs: {{{version}: [{', '.join(consumers)}]}}"
            hint = f"Once they agree, set `version: {version}` and `{sign_offs}`."
        if gone and gone.aspect == "renamed":
            hint += f" If they are two different fields, add `{gone.path}` to `retired`."
        return self.about(
            pair,
            f"{' and '.join(map(audience.phrase, breaking))}, which breaks {revision.mode} compatibility: "
            f"it needs {', and '.join(needs)}",
            observed={"mode": revision.mode, "needs_version": str(version), "missing_sign_offs": missing},
            hint=hint,
        )

    def _least_version(self) -> str:
        return str(self.revision.versions[0].after(max(self.revision.needed_bump, Bump.PATCH)))

    def _summary(self) -> str:
        revision = self.revision
        after, bump = revision.versions[1], revision.needed_bump
        if revision.old is None:
            return f"a new contract, at version {after}"
        if not revision.changes:
            return f"nothing changed in meaning, at version {after}"
        changes = listed(map(self.audience.sentence, revision.changes))
        if revision.breaking:
            return f"{changes}: breaking, and signed off as major version {after}"
        advice = f"a {bump.name.lower()} version"
        if self._needs_a_version:
            return f"{changes}: compatible, and calls for {advice}, {self._least_version()}"
        return f"{changes}: compatible, needs {advice} and has {after}"


class PublishedVersionRule(RevisionRule):
    kind = Kind.COMPATIBILITY
    name = "PublishedVersionsStand"

    @classmethod
    def applies(cls, revision: Revision, context: RevisionContext) -> bool:
        return bool(revision.published)

    def judge(self, results: Results) -> Verdict:
        revision, version = self.revision, self.revision.versions[1]
        if revision.rewritten:
            text = f"had the record of its version {listed(map(str, revision.rewritten))} edited or deleted"
            return Verdict((self.about(None, text, (), hint="Restore it, and publish a new version."),))
        record = revision.published.get(version)
        if not (record and revision.new and any(changes_between(record, revision.new))):
            return Verdict(note=f"{version} is " + ("as it was published" if record else "not published yet"))
        since = Revision(revision.dataset, record, revision.new)
        changes = listed(map(self.audience.sentence, since.changes))
        text = f"{version} is published and cannot change, but {changes}"
        hint = f"Give it a new version: {max(revision.published).after(since.needed_bump)}."
        return Verdict((self.about(None, text, (), hint=hint),))


class RegistryRule(RevisionRule):
    """A registry applies its own mode, and knows nothing of sign-offs."""

    kind = Kind.COMPATIBILITY
    name = "RegistryAgrees"

    @classmethod
    def applies(cls, revision: Revision, context: RevisionContext) -> bool:
        return revision.dataset in context.registry_answers

    def judge(self, results: Results) -> Verdict:
        assert isinstance(self.context, RevisionContext)
        answer = self.context.registry_answers[self.revision.dataset]
        if isinstance(answer, EvaluationError):
            raise answer
        if not answer:
            return Verdict(note="the schema registry accepts it")
        hint = "Make the change compatible, or change the subject's mode in the registry."
        return Verdict((self.about(None, f"is refused by the schema registry: {listed(answer)}", hint=hint),))
