"""`rankfill check`"""

import socket

import httpx

from rankfill_worker.errors import UNAVAILABLE
from rankfill_worker.jobs import keys
from rankfill_worker.jobs.connection import connect
from rankfill_worker.settings import Settings


def is_up(part: str, settings: Settings) -> bool:
    try:
        if part == "api":
            return httpx.get(f"http://localhost:{settings.port}/healthz", trust_env=False).is_success
        return bool(connect(settings).exists(keys.worker_alive_on(socket.gethostname())))
    except (httpx.TransportError, *UNAVAILABLE):
        return False
