"""Which field of a new version is which field of the old."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from semantic_contracts.spec.dataset import DatasetContract, DatasetField
from semantic_contracts.spec.serialize import as_written
from semantic_contracts.versions.widening import holds

_LEAST_LIKENESS = 0.75
Fields = Sequence[DatasetField]


class Pair(NamedTuple):
    path: str
    """As the old version has it, where it has the field."""
    new_path: str
    old: DatasetField | None
    new: DatasetField | None


def pair_fields(old: DatasetContract, new: DatasetContract) -> Iterator[Pair]:
    """The members of a field that came or went are not listed: they share its fate."""
    return _pairs(old.fields, new.fields, "", "", {name.lower() for name in new.retired})


def _pairs(old: Fields, new: Fields, parent: str, new_parent: str, retired: set[str]) -> Iterator[Pair]:
    places = {field.name.lower(): place for place, field in enumerate(new)}
    heirs = {at: places[field.name.lower()] for at, field in enumerate(old) if field.name.lower() in places}
    added = sorted(set(range(len(new))) - set(heirs.values()))
    # Retiring a name says that the field is gone, whatever resembles it.
    guesses = sorted(
        (-likeness, at, place)
        for at, field in enumerate(old)
        if at not in heirs
        for place in added
        if (
            likeness := _likeness(
                field,
                new[place],
                heirs.get(at - 1, at - 1) == place - 1,
                (parent + field.name).lower() in retired,
            )
        )
    )
    for _, at, place in guesses:
        if at not in heirs and place in added:
            heirs[at] = place
            added.remove(place)

    for at, field in enumerate(old):
        heir = new[heirs[at]] if at in heirs else None
        pair = Pair(parent + field.name, new_parent + (heir or field).name, field, heir)
        yield pair
        if heir:
            yield from _pairs(field.fields, heir.fields, f"{pair.path}.", f"{pair.new_path}.", retired)
    for place in added:
        yield Pair(parent + new[place].name, new_parent + new[place].name, None, new[place])


def _likeness(old: DatasetField, new: DatasetField, takes_its_place: bool, is_retired: bool) -> float:
    """Zero where the new field is not the old one under another name."""
    if old.number and new.number:
        return 10 * (old.number == new.number)
    if is_retired or (old.type and new.type and not holds(new.type, old.type)):
        return 0
    spelling = SequenceMatcher(None, old.name.lower(), new.name.lower()).ratio()
    ours, theirs = (set(field.name.lower().split("_")) for field in (old, new))
    unnamed = {"name": "", "type": ""}
    signs = (
        spelling >= _LEAST_LIKENESS or ours < theirs or theirs < ours,
        bool(old.description) and old.description == new.description,
        takes_its_place and as_written(old) | unnamed == as_written(new) | unnamed,
    )
    return sum(signs) + spelling if any(signs) else 0
