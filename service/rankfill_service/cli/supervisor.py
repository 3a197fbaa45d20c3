"""`rankfill serve`: the API, the workers and a Redis server, each restarted when it dies or freezes."""

import ctypes
import fcntl
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
import psutil

from rankfill_service.access import Access
from rankfill_service.cli.listener import listen, url_of
from rankfill_service.cli.redis_server import redis_command
from rankfill_worker.logs import log
from rankfill_worker.settings import Settings, StartupError

_PR_SET_PDEATHSIG = 1
_RESTART_SECONDS, _ROUND_SECONDS = 0.5, 0.05


class _Child:
    def __init__(self, name: str, command: list[str], **options: Any) -> None:
        self.name, self._command, self._options = name, command, options
        self._start()

    def revive(self) -> None:
        if self.process.poll() is not None and time.monotonic() > self._started + _RESTART_SECONDS:
            log("restarting", child=self.name, status=self.process.returncode)
            self._start()

    def _start(self) -> None:
        self._started, self._frozen_rounds = time.monotonic(), 0
        self.process = subprocess.Popen(
            self._command, stdin=subprocess.DEVNULL, preexec_fn=_die_with_parent, **self._options
        )

    def end_if_frozen(self, seconds: float) -> None:
        """Rounds are counted and not seconds, since Ctrl-Z stops the supervisor too."""
        with suppress(psutil.NoSuchProcess):
            is_stopped = psutil.Process(self.process.pid).status() == psutil.STATUS_STOPPED
            self._frozen_rounds = (self._frozen_rounds + 1) * is_stopped
            if self._frozen_rounds * _ROUND_SECONDS > seconds:
                self.process.kill()


def supervise(settings: Settings) -> None:
    Access(settings)
    stop: list[int] = []
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda number, _: stop.append(number))
    with ExitStack() as stack:
        stack.enter_context(_locked(settings.data_dir))
        listener = stack.enter_context(listen(settings))
        environment = os.environ | {"RANKFILL_DATA_DIR": str(settings.data_dir.resolve())}
        # Redis and the API are kept out of reach of Ctrl-C, and stopped in order: Redis after the workers have
        # handed their jobs back.
        redis = []
        if settings.redis_url is None:
            # Not in the data folder: a socket's path may have only about 100 bytes.
            socket_path = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="rankfill-", dir="/tmp")), "redis"
            )
            environment["RANKFILL_REDIS_URL"] = f"unix://{socket_path}"
            redis = [_Child("redis", redis_command(settings.data_dir / "redis", socket_path), process_group=0)]
            stack.callback(_end, redis, 30)
        # -P keeps the current folder, which may hold anyone's modules, off the import path.
        rankfill = [sys.executable, "-P", "-m", "rankfill_service.cli"]
        fd = listener.fileno()
        ours = [
            _Child(
                "api",
                [*rankfill, "api", "--host", settings.host, "--fd", str(fd)],
                env=environment,
                pass_fds=[fd],
                process_group=0,
            ),
            _Child("worker", [*rankfill, "worker", "--workers", str(settings.n_workers)], env=environment),
        ]
        stack.callback(_end, ours, settings.shutdown_seconds + 5)
        _await_ready(url_of(listener), [*redis, *ours], stop, settings.data_dir)
        while not stop:
            for child in *redis, *ours:
                child.revive()
                child.end_if_frozen(settings.lease_seconds + 2)
            time.sleep(_ROUND_SECONDS)


def _await_ready(url: str, children: list[_Child], stop: list[int], data_dir: Path) -> None:
    print(f"rankfill is starting at {url} (the first start compiles its kernels)", flush=True)
    local = url.replace("//0.0.0.0", "//127.0.0.1").replace("[::]", "[::1]")
    with httpx.Client(trust_env=False, timeout=0.5, headers={"Host": "localhost"}) as client:
        while not stop:
            for child in children:
                if (status := child.process.poll() or 0) > 0:
                    where = f"See {data_dir / 'redis/redis.log'}." if child.name == "redis" else "Its reason is above."
                    raise StartupError(f"The {child.name} process could not start (status {status}). {where}")
                child.revive()
            with suppress(httpx.TransportError):
                if client.get(f"{local}/readyz").is_success:
                    print(f"rankfill is ready at {url}, with its manual at {url}/docs. Ctrl-C stops it.", flush=True)
                    return
            time.sleep(0.05)


def _end(children: list[_Child], seconds: float) -> None:
    for child in children:
        child.process.terminate()
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(seconds)
        child.process.kill()
        child.process.wait()


@contextmanager
def _locked(data_dir: Path) -> Iterator[None]:
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (data_dir / "lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StartupError(f"Another `rankfill serve` is using {data_dir}. See --data-dir.") from None
        yield


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
