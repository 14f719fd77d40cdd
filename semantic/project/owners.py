"""An owner's channels, as `semantic.yml` gives them. Any text here may hold `${VARIABLE}`."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from semantic_metrics.spec.base import OneOrMany, Spec

_EMAIL_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w-]+(\.[\w-]+)*", re.ASCII)
_SMTP_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_CHANNELS = ("slack", "email", "teams", "pagerduty", "webhook")
_INCIDENT_CHANNELS = ("pagerduty",)


def is_email_address(text: str) -> bool:
    return bool(_EMAIL_ADDRESS.fullmatch(text))


def _web_address(text: str) -> str:
    if not text.startswith(("http://", "https://", "${")):
        raise ValueError("must be an http(s) URL, or `${VARIABLE}` holding one")
    return text


def _email_address(text: str) -> str:
    if "${" not in text and not is_email_address(text):
        raise ValueError("must be an address such as `growth@example.com`, or `${VARIABLE}` holding one")
    return text


WebAddress = Annotated[str, AfterValidator(_web_address)]
EmailAddress = Annotated[str, AfterValidator(_email_address)]


class Webhook(Spec):
    url: WebAddress
    secret: OneOrMany[str] = Field(default=(), repr=False)
    """Several while one replaces another."""

    @classmethod
    def normalise(cls, data: Any) -> Any:
        return {"url": _web_address(data)} if isinstance(data, str) else data


class PagerDuty(Spec):
    routing_key: str = Field(repr=False)
    url: WebAddress = "https://events.pagerduty.com/v2/enqueue"

    @classmethod
    def normalise(cls, data: Any) -> Any:
        return {"routing_key": data} if isinstance(data, str) else data


class Owner(Spec):
    slack: WebAddress | None = None
    email: OneOrMany[EmailAddress] = ()
    teams: WebAddress | None = None
    pagerduty: PagerDuty | None = None
    webhook: Webhook | None = None
    members: OneOrMany[str] = ()
    """Who may act for it in `semantic serve`, as a sign-in proxy names them."""

    @property
    def channels(self) -> tuple[str, ...]:
        return tuple(channel for channel in _CHANNELS if getattr(self, channel))

    @property
    def incident_channels(self) -> tuple[str, ...]:
        """Those that keep an incident open: they are told when a finding is retired, and get no digests."""
        return tuple(channel for channel in self.channels if channel in _INCIDENT_CHANNELS)


class OAuth(Spec):
    """An application's own credentials, for a mail server that takes a token in place of a password."""

    token_url: str
    client_id: str
    client_secret: str = Field(repr=False)
    scope: str = "https://outlook.office365.com/.default"


class Smtp(Spec):
    host: str
    port: int | None = Field(default=None, ge=1, le=65535)
    security: Literal["starttls", "tls", "none"] | None = None
    username: str | None = None
    password: str | None = Field(default=None, repr=False)
    oauth: OAuth | None = None
    sender: EmailAddress | None = Field(default=None, alias="from")

    @model_validator(mode="after")
    def _login_is_whole_and_private(self) -> Self:
        if self.oauth and (self.password or not self.username):
            raise ValueError("with `oauth` needs a `username`, and no `password`")
        if not self.oauth and bool(self.username) != bool(self.password):
            raise ValueError("needs both `username` and `password`, or neither")
        if self.username and self.security == "none":
            raise ValueError("would send its password unencrypted; use `security: starttls` or `tls`")
        return self

    @property
    def security_in_use(self) -> str:
        return self.security or ("tls" if self.port == _SMTP_PORTS["tls"] else "starttls")

    @property
    def port_in_use(self) -> int:
        return self.port or _SMTP_PORTS[self.security_in_use]


def find_recipients(
    declared: Mapping[str, Owner], smtp: Smtp | None, named: Mapping[str, object]
) -> dict[str, Owner]:
    """The owners that have a channel. `named` has every owner in use, with its dbt group's e-mail if any."""
    recipients = {name: owner for name, owner in declared.items() if owner.channels}
    if smtp is None:
        return recipients
    # Whoever was given channels has chosen where to be told, and gets no mail besides.
    for name in (name for name in {**declared, **named} if name not in recipients):
        of_group = named.get(name)
        candidates = of_group if isinstance(of_group, list) else [of_group or name]
        if addresses := tuple(text for text in map(str, candidates) if is_email_address(text)):
            recipients[name] = Owner(email=addresses)
    return recipients
