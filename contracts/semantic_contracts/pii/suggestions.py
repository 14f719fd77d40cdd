"""Weighs the evidence of a column's values and of its name."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from semantic_contracts.pii import labels, people, shapes
from semantic_contracts.pii.members import Member, members
from semantic_contracts.spec.fields import PiiClass

# Chance hardly ever makes an e-mail address or an IBAN, so a few among free text count.
_SHARE_IF_DISTINCTIVE = 0.02
_SHARE_IF_AMBIGUOUS = 0.3
# One number in ten passes Luhn's check, and every card number does.
_SHARE_PASSING_LUHN = 0.6


class Suggestion(NamedTuple):
    pii_class: PiiClass
    reason: str
    """It never quotes a value."""


def _count(member: Member, matches: Callable[[str], bool], least_share: float) -> int:
    hits = sum(map(matches, member.texts))
    return hits if hits >= least_share * len(member.texts) else 0


def _card_numbers(member: Member) -> int:
    hits = _count(member, shapes.has_card_number, _SHARE_IF_DISTINCTIVE)
    if not hits:
        return 0
    # Distinct numbers, so that one lucky id that is repeated counts once.
    numbers = {digits for text in member.texts for digits in shapes.long_numbers(text)}
    return hits if sum(map(shapes.passes_luhn, numbers)) >= _SHARE_PASSING_LUHN * len(numbers) else 0


def _phone_numbers(member: Member) -> int:
    possible = _count(member, shapes.may_be_phone_number, 0.8)
    if possible and (labels.hints_at_phone(member.name) or _count(member, shapes.has_phone_number, 0.15)):
        return possible
    return _count(member, shapes.has_phone_number, _SHARE_IF_AMBIGUOUS) or (
        possible and _count(member, shapes.is_grouped_like_phone_number, _SHARE_IF_AMBIGUOUS)
    )


def _seen(member: Member, pii_class: PiiClass, kind: str, hits: int | None = None) -> Suggestion:
    share = "the" if hits is None else f"{hits:,} of {len(member.texts):,}"
    place = f" in member {'.'.join(member.path)}" if member.path else ""
    return Suggestion(
        pii_class, f"{share} sampled {'keys' if member.of_keys else 'values'}{place} look like {kind}"
    )


def _plain_evidence(member: Member) -> Iterator[Suggestion]:
    if hits := _card_numbers(member):
        yield _seen(member, PiiClass.FINANCIAL, "card numbers", hits)
    if hits := _count(member, shapes.has_iban, _SHARE_IF_DISTINCTIVE):
        yield _seen(member, PiiClass.FINANCIAL, "IBANs", hits)
    if hits := _count(member, shapes.has_email_address, _SHARE_IF_DISTINCTIVE):
        yield _seen(member, PiiClass.CONTACT_INFO, "e-mail addresses", hits)


def _evidence_of_shape(member: Member) -> Iterator[Suggestion]:
    if labels.numbers_a_thing(member.name):
        return
    if hits := _count(member, shapes.has_ip_address, _SHARE_IF_AMBIGUOUS):
        yield _seen(member, PiiClass.USER_IDENTIFIER, "IP addresses", hits)
    if hits := _count(member, shapes.is_social_security_number, _SHARE_IF_AMBIGUOUS):
        yield _seen(member, PiiClass.USER_IDENTIFIER, "social security numbers", hits)
    if hits := _phone_numbers(member):
        yield _seen(member, PiiClass.CONTACT_INFO, "phone numbers", hits)


def _evidence_of_name(member: Member) -> Iterator[Suggestion]:
    if not member.only_flags and (pii_class := labels.class_by_name(member.holder, member.name)):
        whose = f"the name of member {'.'.join(member.path)}" if member.path else "its name"
        yield Suggestion(pii_class, f"going by {whose}")


def _evidence_of_spread(member: Member) -> Iterator[Suggestion]:
    if not labels.names_a_thing(member.name) and people.are_names(member.texts):
        yield _seen(member, PiiClass.CONTACT_INFO, "people's names")
    if not labels.dates_another_event(member.name) and people.are_dates_of_birth(member.texts):
        yield _seen(member, PiiClass.SENSITIVE_ATTRIBUTE, "dates of birth")


def suggest_class(table: str, column: str, sample: Iterable[object] = ()) -> Suggestion | None:
    """The class that the strongest evidence points to, in the column or in any of its members."""
    parts = list(members(table, column, sample))
    by_strength = (_plain_evidence, _evidence_of_shape, _evidence_of_name, _evidence_of_spread)
    return next((found for evidence in by_strength for part in parts for found in evidence(part)), None)


def contradicts_none(sample: Iterable[object]) -> str | None:
    """Why the class `none` is wrong, if the values plainly hold e-mail addresses, card numbers or IBANs."""
    return next((found.reason for part in members("", "", sample) for found in _plain_evidence(part)), None)
