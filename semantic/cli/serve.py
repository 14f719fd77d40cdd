"""`semantic serve`."""

import getpass
import os
import secrets
import socket
import sys
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

import typer

import semantic
from semantic.cli.options import on_project
from semantic.cli.output import say
from semantic.io.extras import needing_extra
from semantic_lineage.core.errors import EvaluationError, invalid

_SHORTEST_GOOD_SECRET = 32


@on_project
def serve(
    project: "semantic.Project",
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8321,
    trusted_header: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The header in which your sign-in proxy names the person."),
    ] = None,
    link: Annotated[
        str | None, typer.Option(metavar="OWNER", help="Only print a link for this owner.")
    ] = None,
    token: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only print a read-only token for this program.")
    ] = None,
    lasts: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="How long that link or token is good.")
    ] = None,
) -> None:
    """Serve the report live, where owners can approve, accept, mute and subscribe."""
    from semantic.arguments import length
    from semantic.notify import links
    from semantic.project.settings import expand

    manifest, secret = project._manifest, os.environ.get(links.SECRET_VARIABLE, "")
    signer = links.Signer(secret or secrets.token_hex(), manifest.scope_name)
    public = expand(manifest.settings.report_url or "").strip()
    if link is not None or token is not None:
        if not secret:
            raise invalid(f"{links.SECRET_VARIABLE} is not set", hint="set it to the one that the server has")
        if token is not None:
            print(signer.token("api", {"name": token}, length(lasts or "365 days")))
        if link is not None:
            claims, span = {"owner": manifest.owner_named(link)}, length(lasts) if lasts else links.LINK_LASTS
            print(links.link(public or _address(host, port), token=signer.token("link", claims, span)))
        return

    with needing_extra("serve", "`semantic serve`"):
        import uvicorn
        from starlette.middleware.trustedhost import TrustedHostMiddleware

        from semantic.server.access import Access
        from semantic.server.app import create_app

    app, listener = create_app(project, Access(signer, trusted_header)), _listen(host, port)
    bound, port = listener.getsockname()[:2]
    if trusted_header and ip_address(bound).is_loopback:
        # Any web page could otherwise point its own name at this machine, and send that header.
        hosts = ["localhost", bound, host, urlsplit(public).hostname or host]
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    own = signer.token("link", {"admin": _user()}, links.LINK_LASTS)
    say(f"Serving {manifest.scope_name}. This link acts for every owner, so keep it to yourself:")
    print(links.link(_address(host, port), token=own))
    if not secret:
        say(f"{links.SECRET_VARIABLE} is not set, so the links in alerts sign nobody in.", "yellow")
    elif len(secret) < _SHORTEST_GOOD_SECRET:
        say(f"{links.SECRET_VARIABLE} is short enough to be guessed. Use `openssl rand -hex 32`.", "yellow")
    sys.stdout.flush()
    # An access log would hold the tokens of the links that are opened.
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise EvaluationError(f"cannot listen on {host}, port {port}: {error.strerror}") from None


def _address(host: str, port: int) -> str:
    host = "localhost" if host in ("0.0.0.0", "::") else host
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "admin"
