"""Tells a caller that a job has ended, as the Standard Webhooks specification lays out."""

import asyncio
import base64
import binascii
import ssl
import time
from contextlib import suppress

import httpx
import orjson
import standardwebhooks
from anyio import to_thread

from rankfill.data.errors import InvalidInput
from rankfill_service.backend import Backend
from rankfill_service.schemas.jobs import summary_of
from rankfill_worker.errors import UNAVAILABLE
from rankfill_worker.jobs import keys
from rankfill_worker.jobs.record import Record, Webhook, now
from rankfill_worker.logs import log
from rankfill_worker.settings import Settings, StartupError

_PAUSE_SECONDS = (1, 2, 5, 30, 120, 600, 1800, 7200, 21_600, 43_200)
_TIMEOUT_SECONDS = 10
_AT_ONCE = 50


def check_settings(settings: Settings) -> None:
    secrets = _secrets(settings)
    if settings.webhook_hosts and not (secrets and all(map(_is_usable, secrets.values()))):
        raise StartupError(
            "Webhooks need RANKFILL_WEBHOOK_SECRET, or owner:secret in RANKFILL_WEBHOOK_SECRETS. "
            "A secret is whsec_ and then 24 or more random bytes in base64."
        )
    try:
        _trust(settings)
    except ssl.SSLError:
        raise StartupError("RANKFILL_WEBHOOK_CA_FILE must hold certificates in PEM.") from None


def checked(url: str | None, owner: str, settings: Settings) -> Webhook | None:
    if url is not None and not _is_allowed(url, settings):
        raise InvalidInput(
            "webhook_url: must be http or https, to a host that the operator lists in RANKFILL_WEBHOOK_HOSTS."
        )
    if url and not _secret_of(owner, settings):
        raise InvalidInput("webhook_url: the operator has set no signing secret for you.")
    return Webhook(url=url) if url else None


class Courier:
    """The schedule is in Redis, so a delivery outlives this process, and is made at least once."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._redis = backend, backend.database.redis

    async def run(self) -> None:
        deliveries: set[asyncio.Task[None]] = set()
        async with httpx.AsyncClient(
            verify=_trust(self._backend.settings), follow_redirects=False, trust_env=False, timeout=_TIMEOUT_SECONDS
        ) as client:
            while True:
                with suppress(*UNAVAILABLE):
                    for record in await to_thread.run_sync(self._take_due, _AT_ONCE - len(deliveries)):
                        delivery = asyncio.create_task(self._deliver(client, record))
                        deliveries.add(delivery)
                        delivery.add_done_callback(deliveries.discard)
                await asyncio.sleep(0.2)

    def _take_due(self, most: int) -> list[Record]:
        due = self._backend.database.due(keys.WEBHOOKS)[:most]
        if due:  # Due again if this process dies on the way.
            self._redis.zadd(keys.WEBHOOKS, dict.fromkeys(due, time.time() + _TIMEOUT_SECONDS + 5), xx=True)
        return self._backend.database.find_all(Record, due)

    async def _deliver(self, client: httpx.AsyncClient, record: Record) -> None:
        assert record.webhook
        delivered, settings = False, self._backend.settings
        if _is_allowed(record.webhook.url, settings) and (secret := _secret_of(record.owner, settings)):
            body, headers = _signed(record, secret)
            with suppress(httpx.HTTPError, TimeoutError):
                async with (
                    asyncio.timeout(_TIMEOUT_SECONDS),
                    client.stream("POST", record.webhook.url, content=body, headers=headers) as reply,
                ):
                    delivered = reply.is_success
        log("webhook", job_id=record.id, delivered=delivered)
        with suppress(*UNAVAILABLE):
            await to_thread.run_sync(self._note, record.id, record.webhook, delivered)

    def _note(self, job_id: str, webhook: Webhook, delivered: bool) -> None:
        state = "delivered" if delivered else "pending" if webhook.tries < len(_PAUSE_SECONDS) else "failed"
        noted = webhook.model_copy(update={"state": state, "tries": webhook.tries + 1})
        self._backend.jobs.change(job_id, lambda record: record.changed(webhook=noted))
        if state == "pending":
            self._redis.zadd(keys.WEBHOOKS, {job_id: time.time() + _PAUSE_SECONDS[webhook.tries]}, xx=True)
        else:
            self._redis.zrem(keys.WEBHOOKS, job_id)


def _secrets(settings: Settings) -> dict[str | None, str]:
    """By owner. That of all others is under None."""
    own = (item.get_secret_value().rpartition(":") for item in settings.webhook_secrets)
    shared = [(None, "", settings.webhook_secret.get_secret_value())] if settings.webhook_secret else []
    return {owner: secret for owner, _, secret in (*own, *shared)}


def _secret_of(owner: str, settings: Settings) -> str | None:
    secrets = _secrets(settings)
    return secrets.get(owner) or secrets.get(None)


def _is_usable(secret: str) -> bool:
    try:
        return len(base64.b64decode(secret.removeprefix("whsec_"), validate=True)) >= 24
    except binascii.Error:
        return False


def _trust(settings: Settings) -> ssl.SSLContext | bool:
    """The usual authorities, and the operator's own."""
    if settings.webhook_ca_file is None:
        return True
    context = httpx.create_ssl_context(trust_env=False)
    context.load_verify_locations(settings.webhook_ca_file)
    return context


def _signed(record: Record, secret: str) -> tuple[bytes, dict[str, str]]:
    job = summary_of(record)
    body = orjson.dumps({"type": f"job.{record.status}", "timestamp": job["completed_at"], "data": job})
    message_id, sent_at = f"msg_{record.id}", now()
    signature = standardwebhooks.Webhook(secret).sign(message_id, sent_at, body.decode())
    return body, {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(sent_at.timestamp())),
        "webhook-signature": signature,
    }


def _is_allowed(url: str, settings: Settings) -> bool:
    """Parsed by the client that will send it, so the two cannot read different hosts."""
    try:
        parsed = httpx.URL(url)
        port = parsed.port or (443 if parsed.scheme == "https" else 80)
        listed = {host.lower() for host in settings.webhook_hosts} & {parsed.host, f"{parsed.host}:{port}"}
    except httpx.InvalidURL, UnicodeError:
        return False
    return parsed.scheme in ("http", "https") and not parsed.userinfo and port < 2**16 and bool(listed)
