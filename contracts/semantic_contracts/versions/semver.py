"""Semantic versions, in which `2.1`, `v2.1.0` and `2.1.0+build` are the same."""

from enum import IntEnum
from typing import NamedTuple, Self


class Bump(IntEnum):
    NONE = 0
    PATCH = 1
    MINOR = 2
    MAJOR = 3


class Version(NamedTuple):
    major: int
    minor: int
    patch: int
    is_final: bool = True
    """A pre-release sorts before its release."""
    label: tuple[tuple[bool, int, str], ...] = ()

    @classmethod
    def parse(cls, written: str) -> Self:
        numbers, _, label = written.removeprefix("v").partition("+")[0].partition("-")
        major, minor, patch = [*map(int, numbers.split(".")), 0, 0][:3]
        # Numbers sort by value, and before words.
        parts = ((not part.isdecimal(), len(part) * part.isdecimal(), part) for part in label.split("."))
        return cls(major, minor, patch, not label, tuple(parts) if label else ())

    def after(self, bump: Bump) -> "Version":
        return {
            Bump.NONE: self,
            Bump.PATCH: Version(self.major, self.minor, self.patch + self.is_final),
            Bump.MINOR: Version(self.major, self.minor + 1, 0),
            Bump.MAJOR: Version(self.major + 1, 0, 0),
        }[bump]

    def __str__(self) -> str:
        label = ".".join(part for *_, part in self.label)
        return f"{self.major}.{self.minor}.{self.patch}" + (f"-{label}" if label else "")
