"""Who may call: API keys, and for a server without any, the Host and Origin that a local caller would send."""

import hashlib
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from rankfill_worker.settings import Settings, StartupError

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_KEYLESS_OWNER = ""


class Access:
    def __init__(self, settings: Settings) -> None:
        self._owners = _owners_by_digest(settings)
        if not (self._owners or settings.allow_open_access or _is_loopback(settings.host)):
            raise StartupError(
                f"To listen on {settings.host}, set RANKFILL_API_KEYS=owner:secret. Behind a gateway that checks "
                "callers, set RANKFILL_ALLOW_OPEN_ACCESS=true and RANKFILL_ALLOWED_HOSTS instead."
            )
        own = (settings.host,) if _is_loopback(settings.host) else ()
        self._hosts = {_hostname(host) or host for host in (*_LOOPBACK_NAMES, *own, *settings.allowed_hosts)}
        self._checks_host = bool(settings.allowed_hosts) or not self._owners

    @property
    def needs_key(self) -> bool:
        return bool(self._owners)

    def owner_of(self, token: str | None) -> str | None:
        """Looked up by hash, so the time taken says nothing about a secret."""
        return self._owners.get(_digest(token or "")) if self._owners else _KEYLESS_OWNER

    def objection(self, headers: Headers) -> str | None:
        """A web page can make a browser call localhost, or point its own name there. Neither passes this."""
        host, origin = headers.get("host", ""), headers.get("origin")
        if self._checks_host and _hostname(host) not in self._hosts:
            return "The Host header names a host that this server does not answer for. See RANKFILL_ALLOWED_HOSTS."
        if not self._owners and origin is not None and origin.partition("://")[2].lower() != host.lower():
            return "The Origin header names another site. A server without API keys takes no cross-site calls."
        return None


def _owners_by_digest(settings: Settings) -> dict[bytes, str]:
    """A caller may send the secret alone, or the whole key."""
    owners: dict[bytes, str] = {}
    for position, key in enumerate(settings.api_keys, 1):
        owner, _, secret = key.get_secret_value().partition(":")
        if not (owner and secret):
            raise StartupError(f"Key {position} in RANKFILL_API_KEYS is not of the form owner:secret.")
        for token in secret, key.get_secret_value():
            if owners.setdefault(_digest(token), owner) != owner:
                raise StartupError(f"Key {position} in RANKFILL_API_KEYS has the same secret as another owner's.")
    return owners


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def _hostname(authority: str) -> str | None:
    try:
        return urlsplit(f"//{authority}").hostname
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
