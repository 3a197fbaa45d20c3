"""The store that the settings name."""

from urllib.parse import urlsplit

from rankfill_worker.settings import Settings, needing_extra
from rankfill_worker.store.arrays import ArrayStore
from rankfill_worker.store.folder import Folder
from rankfill_worker.store.scratch import Scratch


def open_store(settings: Settings) -> ArrayStore:
    data_dir = settings.data_dir.resolve()
    scratch = Scratch(data_dir / "scratch", settings.min_free_bytes)
    for folder in data_dir, scratch.path:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if settings.store_url is None:
        (data_dir / "arrays").mkdir(mode=0o700, exist_ok=True)
        return Folder(scratch, data_dir / "arrays")
    with needing_extra("s3", "RANKFILL_STORE_URL"):
        from rankfill_worker.store.bucket import Bucket
    address = urlsplit(settings.store_url)
    return Bucket(scratch, address.netloc, f"{address.path.strip('/')}/".lstrip("/"))
