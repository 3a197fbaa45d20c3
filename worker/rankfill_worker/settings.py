"""Every setting, each read from the environment variable RANKFILL_<NAME>."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, FilePath, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from rankfill.data.intake import SizeLimits
from rankfill.export.streams import MAX_DOWNLOAD_CELLS
from rankfill.pipelines.options import MAX_RANK
from rankfill_worker.machine import core_limit, memory_limit

MIB, GIB, DAY = 2**20, 2**30, 86_400

# What the API, its helpers and the workers take when they are idle.
_OWN_BYTES = 600 * MIB

_CommaSeparated = BeforeValidator(
    lambda value: [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value
)


class StartupError(Exception):
    """The process cannot start as it is set up. The message says what to change."""


@contextmanager
def needing_extra(extra: str, setting: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise StartupError(f'{setting} needs an extra: run `pip install ".[{extra}]"` in a clone.') from error


def _most_of_the_memory() -> int:
    return max(memory_limit() - _OWN_BYTES, memory_limit() // 8) * 3 // 4


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="RANKFILL_", frozen=True, env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    data_dir: Path = Path("rankfill-data")
    redis_url: SecretStr | None = None
    redis_replicas: int = Field(0, ge=0)
    allow_unsafe_redis: bool = False
    store_url: str | None = Field(None, pattern=r"^s3://[\w.-]+(/[^?#]*)?$")
    dask_url: str | None = Field(None, pattern=r"^(tcp|tls)://")
    dask_min_entries: PositiveInt = 50_000_000

    cores: PositiveInt = Field(default_factory=lambda: core_limit())
    workers: PositiveInt | None = None
    max_attempts: PositiveInt = 5
    checkpoint_seconds: float = Field(30, ge=0)
    lease_seconds: float = Field(8, ge=2)
    shutdown_seconds: float = Field(3, ge=0)
    retention_seconds: float = Field(30 * DAY, gt=0, le=36_500 * DAY)

    api_keys: Annotated[tuple[SecretStr, ...], NoDecode, _CommaSeparated] = ()
    generate_key: bool = False
    public_url: str | None = Field(None, pattern=r"^https?://[\w.:\[\]-]+(/[\w.~-]+)*/?$")
    allow_open_access: bool = False
    allowed_hosts: Annotated[tuple[str, ...], NoDecode, _CommaSeparated] = ()
    webhook_hosts: Annotated[tuple[str, ...], NoDecode, _CommaSeparated] = ()
    webhook_secret: SecretStr | None = None
    webhook_secrets: Annotated[tuple[SecretStr, ...], NoDecode, _CommaSeparated] = ()
    webhook_ca_file: FilePath | None = None

    max_json_bytes: PositiveInt = 256 * MIB
    max_json_values: PositiveInt = 20_000_000
    max_nesting: PositiveInt = 16
    max_upload_bytes: PositiveInt = 4 * GIB
    max_entries: int = Field(200_000_000, gt=0)
    max_side: int = Field(20_000_000, gt=0, le=2**30)
    max_rank: PositiveInt = MAX_RANK
    max_iterations: PositiveInt = 1_000_000
    max_run_seconds: PositiveFloat = 6 * 3600
    max_job_bytes: PositiveInt = Field(default_factory=_most_of_the_memory)
    max_queued: PositiveInt = 100_000
    max_stored_bytes: PositiveInt = 1024 * GIB
    max_batch_items: PositiveInt = 10_000
    max_download_cells: PositiveInt = MAX_DOWNLOAD_CELLS
    min_free_bytes: int = Field(64 * MIB, ge=0)

    @property
    def size_limits(self) -> SizeLimits:
        return SizeLimits(self.max_side, self.max_entries, self.max_upload_bytes)

    @property
    def n_workers(self) -> int:
        return self.workers or max(2, self.cores)


def load_settings(**overrides: Any) -> Settings:
    """A refusal names the variable and never its value, which may be a secret."""
    try:
        return Settings(**overrides)
    except ValidationError as error:
        causes = (f"RANKFILL_{str(item['loc'][0]).upper()}: {item['msg']}" for item in error.errors())
        raise StartupError("; ".join(causes)) from None
