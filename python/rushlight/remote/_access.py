"""Who may call a server."""

import hmac
import ipaddress
import re
import urllib.parse
from collections.abc import Iterable
from email.message import Message


class Refusal(Exception):
    """An answer other than success."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


def check_token(token: str | None) -> None:
    if token is not None and not (isinstance(token, str) and re.fullmatch(r"[!-~]+", token)):
        raise ValueError("remote: a token must be ASCII text, not empty and without spaces")


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def _origin(text: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/?#*\s]+/?", text := text.lower()):
        raise ValueError(f"serve: {text!r} is not an origin such as https://example.org")
    return re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", text.rstrip("/"))


class Access:
    def __init__(self, hostname: str, token: str | None, origins: Iterable[str]) -> None:
        check_token(token)
        if token is None and not is_loopback(hostname):
            raise ValueError(f"serve: other machines could reach {hostname!r}, so it needs a token")
        self._token = token
        self.origins = {*map(_origin, [origins] if isinstance(origins, str) else origins)}

    def check_origin(self, headers: Message) -> None:
        origin = headers["Origin"]
        if origin is not None and origin not in self.origins:
            raise Refusal(403, "this page's origin is not among the server's origins")
        # A page can send a GET that names no origin, as it does for an image.
        if origin is None and headers["Sec-Fetch-Site"] in ("cross-site", "same-site"):
            raise Refusal(403, "a page on another site must name its origin")

    def check_caller(self, headers: Message) -> None:
        if self._token:
            scheme, _, given = headers.get("Authorization", "").partition(" ")
            matches = hmac.compare_digest(given.strip().encode(), self._token.encode())
            if scheme.lower() != "bearer" or not matches:
                raise Refusal(401, "the token is missing or wrong")
            return
        try:
            host = urllib.parse.urlsplit(f"//{headers.get('Host', 'localhost')}").hostname
        except ValueError:
            host = None
        # A site can point its own name at loopback, and its pages then have the server's origin.
        if not is_loopback(host):
            raise Refusal(403, "a server without a token answers only under a loopback name")
