"""The commands that decide who is told, and that tell them."""

from enum import StrEnum
from typing import Annotated

import typer

import semantic
from semantic.cli.options import Format, FormatOption, Now, Repeated, Select, on_project
from semantic.cli.output import say, show, show_document, width
from semantic.render.text import notification_lines
from semantic_contracts.wording import instant


class Cadence(StrEnum):
    DAILY = "daily"
    WEEKLY = "weekly"


@on_project
def notify(
    project: "semantic.Project",
    retry: Annotated[bool, typer.Option("--retry", help="Also try refused messages again.")] = False,
    test: Annotated[str | None, typer.Option(metavar="OWNER", help="Only try this owner's channels.")] = None,
    now: Now = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Deliver the messages that are waiting, and the digests that are due."""
    notifications = project.notify(retry=retry, test=test, now=now)
    if output == Format.JSON:
        show_document(notifications=notifications)
    elif test:
        for tried in notifications:
            say(f"{tried.channel}: {tried.error or 'sent'}")
    elif notifications:
        show(notification_lines(notifications, width()))
    else:
        say("No message is due.")
    if test and any(tried.status != "sent" for tried in notifications):
        raise typer.Exit(3)


@on_project
def subscribe(
    project: "semantic.Project",
    owner: Annotated[str, typer.Argument(metavar="OWNER")],
    select: Select = None,
    kind: Annotated[
        Repeated, typer.Option("--kind", metavar="KIND", help="Only findings of this kind.")
    ] = None,
    digest: Annotated[Cadence | None, typer.Option(help="Collect them in one message.")] = None,
) -> None:
    """Add a subscription to semantic.yml."""
    is_new = project.subscribe(owner, select or (), kinds=kind or (), digest=digest)
    say(f"Subscribed {owner}, in semantic.yml." if is_new else f"{owner} has that subscription already.")


@on_project
def mute(
    project: "semantic.Project",
    finding: Annotated[str, typer.Argument(metavar="FINDING_ID")],
    until: Annotated[str, typer.Option(metavar="TIME", help="In ISO 8601, or a length such as '3 days'.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the record.")] = "",
    by: Annotated[str, typer.Option(metavar="NAME", help="Who mutes it.")] = "",
    owner: Annotated[str, typer.Option(metavar="NAME", help="Mute it only for this owner.")] = "",
) -> None:
    """Send no message about a known problem for a while. It is still reported, and still fails the check."""
    muted = project.mute(finding, until=until, reason=reason, by=by, owner=owner)
    if muted.muted_until:
        say(f"Muted until {instant(muted.muted_until)}: {muted.message}")
