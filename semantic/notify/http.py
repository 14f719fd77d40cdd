"""One POST of JSON, with its failures sorted into those worth retrying and those that are not."""

import http.client
import json
import urllib.error
import urllib.request
from collections.abc import Mapping
from typing import Any

from semantic.notify.errors import DeliveryError

TIMEOUT_SECONDS = 5
_WORTH_RETRYING = (408, 425, 429)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirected POST would arrive as a GET, without its body, and be taken for delivered."""

    def redirect_request(self, *_: Any) -> None:
        return None


def post_json(url: str, body: Mapping[str, Any], headers: Mapping[str, str]) -> None:
    # The URL is often the secret, so no message repeats it.
    if not url.startswith(("http://", "https://")):
        raise DeliveryError("its address is not an http(s) URL")
    headers = {"Content-Type": "application/json", "User-Agent": "metric-contracts", **headers}
    try:
        request = urllib.request.Request(url, json.dumps(body).encode(), dict(headers))
        urllib.request.build_opener(_NoRedirects).open(request, timeout=TIMEOUT_SECONDS).close()
    except urllib.error.HTTPError as reply:
        reply.close()
        is_final = 400 <= reply.code < 500 and reply.code not in _WORTH_RETRYING
        raise DeliveryError(f"it answered HTTP {reply.code}", is_final=is_final) from None
    except (ValueError, http.client.InvalidURL):
        raise DeliveryError("its address is not a valid URL") from None
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        reason = getattr(cause, "strerror", None) or type(cause).__name__
        raise DeliveryError(f"it could not be reached: {reason}") from None
