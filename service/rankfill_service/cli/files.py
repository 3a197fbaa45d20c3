"""Where results go. No file is replaced unasked, and none is left half-written."""

import gzip
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from rankfill.data.errors import InvalidInput, refusing
from rankfill.data.reading import Format
from rankfill.export.atomic import replacing
from rankfill.export.plain_tables import INSTEAD, OutputFormat, check_is_written
from rankfill.portable import requests


def format_of(path: Path) -> Format:
    with refusing():
        return cast(Format, requests.format_of(path))


@dataclass(frozen=True)
class Destination:
    """A file, or standard output."""

    path: Path | None
    overwrite: bool

    def __post_init__(self) -> None:
        if self.path is None:
            return
        check_is_written(format_of(self.path))
        if not self.path.parent.is_dir():
            raise InvalidInput(f"{self.path}: its folder does not exist.")
        self._check_is_free()

    @property
    def format(self) -> OutputFormat:
        return cast(OutputFormat, format_of(self.path)) if self.path else "csv"

    def beside(self, mark: str) -> Destination:
        """The file whose name has this mark before its ending."""
        assert self.path
        stem = Path(self.path.stem).stem if self.path.suffix.lower() == ".gz" else self.path.stem
        return Destination(self.path.with_name(f"{stem}.{mark}{self.path.name.removeprefix(stem)}"), self.overwrite)

    def write(self, content: Iterable[bytes]) -> None:
        if self.path is None or self._is_stream:
            with self.path.open("wb") if self.path else nullcontext(sys.stdout.buffer) as stream:
                stream.writelines(content)
                stream.flush()
            return
        with replacing(self.path) as file:
            with gzip.GzipFile("", "wb", 6, file) if self.path.suffix.lower() == ".gz" else nullcontext(file) as sink:
                sink.writelines(content)
            self._check_is_free()

    @property
    def is_file(self) -> bool:
        return self.path is not None and not self._is_stream

    @property
    def _is_stream(self) -> bool:
        return self.path is not None and (self.path.is_char_device() or self.path.is_fifo())

    def _check_is_free(self) -> None:
        if self.path and self.path.exists() and not (self.overwrite or self._is_stream):
            raise InvalidInput(f"{self.path} exists. Add --force to replace it.")


def plan_destinations(inputs: list[Path], output: Path | None, overwrite: bool) -> list[Destination]:
    """All are checked before any work starts."""
    if len(inputs) == 1 and not (output and output.is_dir()):
        return [Destination(output, overwrite)]
    if output is None or output.is_file():
        raise InvalidInput("With several files, -o must name a folder.")
    names = [_written_name(path) for path in inputs]
    [(name, count)] = Counter(names).most_common(1)
    if count > 1:
        raise InvalidInput(f"Two of the files would both be written to {output / name}.")
    output.mkdir(parents=True, exist_ok=True)
    return [Destination(output / name, overwrite) for name in names]


def _written_name(path: Path) -> str:
    instead = INSTEAD.get(requests.FORMATS.get(path.suffix.lower().removeprefix("."), ""))
    return path.with_suffix(f".{instead}").name if instead else path.name
