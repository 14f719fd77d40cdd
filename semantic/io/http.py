"""One HTTP request, over by a deadline. Its address may be a secret, so no error or log repeats it."""

import logging
import ssl
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any
from urllib.request import getproxies, proxy_bypass

from semantic.io.network import NetworkError, connection_failure, cut_at, seconds_until

if TYPE_CHECKING:
    from httpx import Response

_HEADERS = {"User-Agent": "metric-contracts", "Accept-Encoding": "identity"}
_IS_OURS = ContextVar("is_ours", default=False)

# At DEBUG these log hosts and headers. A host program's own requests are logged as before.
for _name in ("connection", "http11", "proxy", "socks"):
    logging.getLogger(f"httpcore.{_name}").addFilter(lambda _: not _IS_OURS.get())


@contextmanager
def request(
    url: str, content: bytes | None, headers: Mapping[str, str], deadline: float, method: str = ""
) -> Iterator["Response"]:
    """By default a POST if there is content, else a GET. It yields once the reply's headers have come."""
    import httpx

    with ExitStack() as cleanup:
        cleanup.callback(_IS_OURS.reset, _IS_OURS.set(True))

        def watch(event: str, details: dict[str, Any]) -> None:
            if event.endswith(".connect_tcp.complete"):
                cleanup.enter_context(cut_at(deadline, details["return_value"].get_extra_info("socket")))

        try:
            sent = httpx.Request(
                method or ("GET" if content is None else "POST"),
                url,
                content=content,
                headers={**_HEADERS, **headers},
                extensions={"timeout": httpx.Timeout(seconds_until(deadline)).as_dict(), "trace": watch},
            )
            if not sent.url.host or sent.url.userinfo:
                raise ValueError
            proxy = _proxy(sent.url.scheme, sent.url.netloc.decode())
            # Loading the certificates takes longer than a request, so plain HTTP gets none.
            is_plain = sent.url.scheme == "http"
            trusted = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_plain else ssl.create_default_context()
            # Not a Client, which logs each URL. A transport also follows no redirect: that would hand
            # credentials to another host, and turn a POST into a GET that is taken for delivered.
            transport = httpx.HTTPTransport(verify=trusted, proxy=proxy)
            reply = cleanup.enter_context(transport).handle_request(sent)
        except (ValueError, httpx.InvalidURL, httpx.LocalProtocolError):
            raise NetworkError("its address is not a valid URL, or its token or proxy is malformed") from None
        except (OSError, ImportError, httpx.TransportError) as error:  # A SOCKS proxy needs a package.
            raise connection_failure(_cause(error), deadline) from None
        with closing(reply):
            yield reply


def read_body(reply: "Response", most_bytes: int, deadline: float) -> bytes:
    """Nothing is decompressed, so the limit holds for memory too."""
    import httpx

    body = bytearray()
    try:
        for piece in reply.iter_raw():
            body += piece
            if len(body) > most_bytes:
                raise NetworkError("its answer is too large")
        seconds_until(deadline)  # A body of no stated length looks whole when its line is cut.
    except (TimeoutError, httpx.TransportError) as error:
        raise connection_failure(_cause(error), deadline) from None
    return bytes(body)


def _proxy(scheme: str, host: str) -> str | None:
    proxy = getproxies().get(scheme)
    if not proxy or proxy_bypass(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _cause(error: BaseException) -> BaseException:
    """httpx wraps httpcore's error, which holds the socket's."""
    held = error.__cause__.args if error.__cause__ else ()
    return next((each for each in held if isinstance(each, OSError)), error)
