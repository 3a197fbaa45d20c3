"""A file's refusal, in the command line's own spelling."""

import re
import shlex
from pathlib import Path

from rankfill.data.causes import Setting, Undecided
from rankfill.data.errors import RankfillError
from rankfill.data.reading import ReadOptions
from rankfill_service.cli.summary import say

EXIT_REFUSED = 2


def tell_refusal(path: Path, error: RankfillError | OSError) -> int:
    """Returns the exit status."""
    lines = (
        error.lines(_as_flag, " ") if isinstance(error, Undecided) else [getattr(error, "strerror", None) or str(error)]
    )
    for line in lines:
        say(line if line.startswith(" ") else f"{getattr(error, 'filename', None) or path}: {_with_flags(line)}")
    return EXIT_REFUSED


def _as_flag(setting: Setting) -> str:
    if setting.name == "header":
        return "--header" if setting.value == "true" else "--no-header"
    return f"--{setting.name.replace('_', '-')}={shlex.quote(setting.value)}"


def _with_flags(message: str) -> str:
    """Messages name options as the API spells them."""
    flags = {*ReadOptions.model_fields, "top", "pairs", "recommend"}
    return re.sub(
        r"`(\w+)`", lambda found: f"--{found[1].replace('_', '-')}" if found[1] in flags else found[0], message
    )
