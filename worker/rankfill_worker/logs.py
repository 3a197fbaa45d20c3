"""One JSON object a line, on standard error. No data, keys or tracebacks: their text could quote a caller's input."""

import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson
import stamina

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_logger = logging.getLogger("rankfill")


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    stamina.instrumentation.set_on_retry_hooks([])  # They would quote each error's text.
    _logger.setLevel(logging.INFO)


def log(event: str, level: int = logging.INFO, **fields: object) -> None:
    _logger.log(level, event, extra={"fields": fields})


def log_failure(event: str, error: BaseException, **fields: object) -> None:
    log(event, logging.ERROR, **fields, **_describe(error))


def place_of(error: BaseException) -> str:
    """Our last line in its traceback. An error from another process has none, and brings this as a note."""
    places = ((frame.f_globals.get("__name__", ""), line) for frame, line in traceback.walk_tb(error.__traceback__))
    ours = [f"{module}:{line}" for module, line in places if module.startswith("rankfill")]
    ours += [note for note in getattr(error, "__notes__", ()) if note.startswith("rankfill")]
    return ours[-1] if ours else ""


def _describe(error: BaseException) -> dict[str, str]:
    return {"error": type(error).__name__, "at": place_of(error)}


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "event": record.getMessage().partition("\n")[0],
            "pid": record.process,
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
            **(_describe(record.exc_info[1]) if record.exc_info and record.exc_info[1] else {}),
        }
        return orjson.dumps({name: value for name, value in line.items() if value is not None}, default=str).decode()
