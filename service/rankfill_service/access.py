"""Who may call: API keys, and for a server without any, the Host and Origin that a local caller would send."""

import hashlib
import ipaddress
import secrets
from urllib.parse import urlsplit

from pydantic import SecretStr
from starlette.datastructures import Headers

from rankfill_worker.settings import Settings, StartupError

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_KEYLESS_OWNER = ""


class Access:
    def __init__(self, settings: Settings) -> None:
        self._owners = _owners_by_digest(settings)
        if not (self._owners or settings.generate_key or settings.allow_open_access or _is_loopback(settings.host)):
            raise StartupError(
                f"To listen on {settings.host}, set RANKFILL_API_KEYS=owner:secret. Behind a gateway that checks "
                "callers, set RANKFILL_ALLOW_OPEN_ACCESS=true and RANKFILL_ALLOWED_HOSTS instead."
            )
        own = (settings.host,) if _is_loopback(settings.host) else ()
        public = (urlsplit(settings.public_url).netloc,) if settings.public_url else ()
        self._listed = {_hostname(host) or host for host in (*public, *settings.allowed_hosts)}
        self._hosts = self._listed | {_hostname(host) or host for host in (*_LOOPBACK_NAMES, *own)}
        self._public_origin = "/".join((settings.public_url or "").split("/")[:3]) or False
        self._checks_host = bool(settings.allowed_hosts) or not self._owners

    @property
    def needs_key(self) -> bool:
        return bool(self._owners)

    def owner_of(self, token: str | None) -> str | None:
        """Looked up by hash, so the time taken says nothing about a secret."""
        if not self._owners:
            return _KEYLESS_OWNER
        in_utf_8 = (token or "").encode("latin-1").decode(errors="replace")  # Starlette reads a header as Latin-1.
        return self._owners.get(_digest(in_utf_8)) or self._owners.get(_digest(token or ""))

    def objection(self, headers: Headers) -> str | None:
        """A web page can make a browser call localhost, or point its own name there. Neither passes this."""
        host, origin = headers.get("host", ""), headers.get("origin")
        if self._checks_host and _hostname(host) not in self._hosts:
            return "The Host header names a host that this server does not answer for. See RANKFILL_ALLOWED_HOSTS."
        site = host if origin is None else origin.partition("://")[2]
        is_listed = _hostname(site) in self._listed - set(_LOOPBACK_NAMES) or origin == self._public_origin
        if not (self._owners or site.lower() == host.lower() or is_listed):
            return "The Origin header names another site. A server without API keys takes no cross-site calls."
        return None


def with_generated_key(settings: Settings) -> Settings:
    """Where one is asked for and none is set. It is kept in the data folder, and shown at each start."""
    if settings.api_keys or settings.allow_open_access or not settings.generate_key:
        return settings
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (path := settings.data_dir / "api-key").exists():
        path.touch(0o600)
    if not (key := path.read_text().strip()):
        path.write_text(key := f"me:{secrets.token_hex(24)}")
    print(f"rankfill has made an API key. Enter it on the page, or send `Authorization: Bearer {key}`", flush=True)
    return settings.model_copy(update={"api_keys": (SecretStr(key),)})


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
