"""The memory and the cores that this process may use, which in a container are its cgroup's."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from rankfill.kernels.threads import usable_cores


def give_way() -> None:
    """For long work, so that short requests get a core at once. Threads that start later do so too."""
    os.nice(19)


def memory_limit(root: Path = Path("/")) -> int:
    limits = [*_cgroup_values(root, "", "memory.max"), *_cgroup_values(root, "memory", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().total, *(int(limit) for [limit] in limits if limit != "max")])


def core_limit(root: Path = Path("/")) -> int:
    quotas = [
        *_cgroup_values(root, "", "cpu.max"),
        *_cgroup_values(root, "cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    shares = (math.ceil(int(quota) / int(period)) for quota, period in quotas if quota not in ("max", "-1"))
    return min([usable_cores(), *shares])


def _cgroup_values(root: Path, controller: str, *names: str) -> Iterator[list[str]]:
    """The words in these files, for the process's cgroup and each above it. Version 2 names no controller."""
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else ():
        _, controllers, path = line.split(":", 2)
        for group in (Path(path), *Path(path).parents) if controller in controllers.split(",") else ():
            folder = root / "sys/fs/cgroup" / controller / group.relative_to("/")
            with suppress(OSError):
                yield [word for name in names for word in (folder / name).read_text().split()]


def peak_memory() -> int:
    import resource  # Windows has none, and runs no server.

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
