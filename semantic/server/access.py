"""Who is asking. There are no accounts: a signed link, a read-only token or a sign-in proxy says so."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from semantic.notify.links import Signer
from semantic.project.manifest import Manifest
from semantic_contracts.findings import digest

SESSION_LASTS = timedelta(hours=12)


@dataclass(frozen=True)
class Viewer:
    name: str
    """Their acts are recorded under it."""
    owners: tuple[str, ...]
    """Whom they act for. Whoever started the server has none, and acts for all."""
    session: str = ""


@dataclass(frozen=True)
class Access:
    signer: Signer
    trusted_header: str | None = None

    @property
    def cookie(self) -> str:
        """Browsers share cookies between the ports of a host, so each project has its own."""
        return f"semantic_{digest(self.signer.project)}"

    def session_for(self, link_token: str, manifest: Manifest) -> str | None:
        claims = self.signer.claims("link", link_token)
        if claims is None or self._viewer(claims, manifest) is None:
            return None
        return self.signer.token("session", claims | {"id": secrets.token_hex(8)}, SESSION_LASTS)

    def viewer(
        self, cookies: Mapping[str, str], headers: Mapping[str, str], manifest: Manifest
    ) -> Viewer | None:
        """The proxy comes first, since it knows the person where a link knows only the team."""
        if owners := _owners_of(person := self.person(headers), manifest):
            return Viewer(person, owners)
        claims = self.signer.claims("session", cookies.get(self.cookie, ""))
        return None if claims is None else self._viewer(claims, manifest)

    def person(self, headers: Mapping[str, str]) -> str:
        return headers.get(self.trusted_header, "").strip() if self.trusted_header else ""

    def form_token(self, viewer: Viewer) -> str:
        return self.signer.signature("form", f"{viewer.name} {viewer.session}")

    def is_own_form(self, viewer: Viewer, token: str, headers: Mapping[str, str]) -> bool:
        is_from_here = headers.get("sec-fetch-site", "same-origin") == "same-origin"
        return is_from_here and self.signer.has_signed("form", f"{viewer.name} {viewer.session}", token)

    def _viewer(self, claims: Mapping[str, Any], manifest: Manifest) -> Viewer | None:
        if "admin" in claims:
            return Viewer(claims["admin"], (), claims.get("id", ""))
        owner = claims["owner"]
        return Viewer(owner, (owner,), claims.get("id", "")) if owner in manifest.owner_names else None


def _owners_of(person: str, manifest: Manifest) -> tuple[str, ...]:
    """By an owner's name, one of its `members` or one of its addresses."""
    owners = []
    for name in sorted(manifest.owner_names) if person else ():
        known = filter(None, (manifest.settings.owners.get(name), manifest.recipients.get(name)))
        spellings = [name, *(text for owner in known for text in (*owner.members, *owner.email))]
        owners += [name] * (person.lower() in map(str.lower, spellings))
    return tuple(owners)
