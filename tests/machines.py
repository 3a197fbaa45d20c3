"""The servers that several machines share: an S3 store and a Dask cluster."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import boto3
import distributed
import httpx
import numpy as np

from rankfill.data.entries import Observed
from tests.harness import COMPOSE, Process, environment, eventually, free_port


class S3(Process):
    """SeaweedFS, started as the compose file starts it, with the bucket `rankfill`."""

    def __init__(self, folder):
        ports = {
            f"-{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        }
        self.env = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['-s3.port']}",
            "AWS_ACCESS_KEY_ID": "rankfill",
            "AWS_SECRET_ACCESS_KEY": "secret",
            "AWS_DEFAULT_REGION": "us-east-1",
        }
        (data := folder / "s3").mkdir()
        here = {"-dir": data, "-ip": "127.0.0.1", "-ip.bind": "127.0.0.1", **ports}
        command = ["weed", *COMPOSE["s3"]["command"], *(f"{name}={value}" for name, value in here.items())]
        super().__init__(command, folder, os.environ | self.env)
        self.ready()
        master = f"-master=127.0.0.1:{ports['-master.port']}.{ports['-master.port.grpc']}"
        for _ in range(2):  # As on every `docker compose up`.
            subprocess.run(
                ["sh", "-c", f"{COMPOSE['s3-bucket']['command'][0]} {master}"], check=True, capture_output=True
            )

    def ready(self):
        eventually(lambda: httpx.get(f"{self.env['AWS_ENDPOINT_URL']}/healthz", trust_env=False).is_success)

    def keys(self):
        access = {name.lower(): self.env[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")}
        client = boto3.client("s3", "us-east-1", endpoint_url=self.env["AWS_ENDPOINT_URL"], **access)
        return [item["Key"] for item in client.list_objects_v2(Bucket="rankfill").get("Contents", [])]

    def __exit__(self, *_):
        self.kill()  # It takes 10 s to stop by itself.


class Dask(ExitStack):
    """A scheduler and workers of one thread each, started as the compose file starts them."""

    def __init__(self, folder, n_workers, env=None):
        super().__init__()
        self.url, self._folder, self._env = (
            f"tcp://127.0.0.1:{(port := free_port())}",
            folder,
            environment() | (env or {}),
        )
        self.scheduler = self._start(*COMPOSE["dask-scheduler"]["command"], "--port", str(port))
        self.workers = [self.add_worker() for _ in range(n_workers)]
        self.client = self.enter_context(distributed.Client(self.url, set_as_default=False))
        self.client.wait_for_workers(n_workers, timeout=60)

    def add_worker(self):
        command, _, *options = COMPOSE["dask-worker"]["command"]
        return self._start(
            command, self.url, *options, "--nthreads", "1", "--no-nanny", "--local-directory", self._folder
        )

    def entries_held(self):
        """For each worker, how many different values it has in memory, by rows or by columns."""

        def count(dask_worker):
            held = [shard.values for shard in list(dask_worker.data.values()) if isinstance(shard, Observed)]
            return int(np.count_nonzero(np.diff(np.sort(np.concatenate([[np.inf], *held])))))

        return list(self.client.run(count).values())

    def _start(self, *arguments):
        command = [
            Path(sys.executable).with_name("dask"),
            *arguments,
            "--host",
            "127.0.0.1",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        return self.enter_context(Process(command, self._folder, self._env))
