"""One dataset's step from a version to the next."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.versions.changes import SchemaChange, changes_between
from semantic_contracts.versions.pairing import Pair, pair_fields
from semantic_contracts.versions.semver import Bump, Version

Releases = Mapping[Version, DatasetContract]


@dataclass(frozen=True)
class Revision:
    dataset: str
    old: DatasetContract | None
    new: DatasetContract | None
    published: Releases = field(default_factory=dict)
    rewritten: Sequence[Version] = ()
    """Published versions whose records the change edits or deletes."""

    @cached_property
    def pairs(self) -> list[Pair]:
        return list(pair_fields(self.old, self.new)) if self.old and self.new else []

    @cached_property
    def changes(self) -> list[SchemaChange]:
        return list(changes_between(self.old, self.new)) if self.old and self.new else []

    @property
    def contracts(self) -> list[DatasetContract]:
        return [contract for contract in (self.old, self.new) if contract]

    @property
    def mode(self) -> str:
        """The old version's, so that a change cannot loosen its own judge."""
        return self.contracts[0].compatibility

    @property
    def versions(self) -> tuple[Version, Version]:
        return Version.parse(self.contracts[0].version), Version.parse(self.contracts[-1].version)

    @property
    def is_new_major(self) -> bool:
        return self.versions[1].major > self.versions[0].major

    @property
    def breaking(self) -> list[SchemaChange]:
        return [change for change in self.changes if self.mode in change.breaks]

    @property
    def needed_bump(self) -> Bump:
        if self.breaking:
            return Bump.MAJOR
        if any(change.aspect != "description" for change in self.changes):
            return Bump.MINOR
        return Bump.PATCH if self.changes else Bump.NONE

    @property
    def teams(self) -> tuple[str, ...]:
        """Of both versions: striking a team off the list does not stand in for its sign-off."""
        return tuple(dict.fromkeys(each.team for contract in self.contracts for each in contract.consumers))

    def unsigned(self, consumers: Sequence[str]) -> list[str]:
        """A sign-off on 3.0.0 also covers a step from 2.x straight to 3.0.1."""
        before, after = self.versions
        signed = {
            team.lower()
            for written, teams in self.contracts[-1].sign_offs.items()
            if before < (version := Version.parse(written)) <= after and version.major == after.major
            for team in teams
        }
        return [team for team in consumers if team.lower() not in signed]

    def reuses(self) -> Iterator[tuple[str, str]]:
        """Each field that takes a retired name or number, with what it takes."""
        if self.new is None:
            return
        earlier = {version: each for version, each in self.published.items() if version < self.versions[1]}
        earlier |= {self.versions[0]: self.old} if self.old else {}
        retired, seen = {name.lower() for name in self.new.retired}, set[str]()
        for _, contract in sorted(earlier.items()):
            present = {key for key, _, _ in _identities(contract)}
            retired |= {name.lower() for name in contract.retired} | (seen - present)
            seen |= present
        # What the old version had already is not this change's doing.
        kept = {key for key, _, _ in _identities(self.old)} if self.old else set()
        for key, path, phrase in _identities(self.new):
            if key in retired - kept:
                yield path, phrase


def _identities(contract: DatasetContract) -> Iterator[tuple[str, str, str]]:
    """As `retired` spells them: a member's number follows its parent's name, as in `address.3`."""
    for path, each in contract.all_fields():
        yield path.lower(), path, "name"
        if each.number:
            yield f"{path.removesuffix(each.name).lower()}{each.number}", path, f"number, {each.number}"
