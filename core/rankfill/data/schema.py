"""The base of every model that callers fill in."""

from pydantic import BaseModel, ConfigDict


class Strict(BaseModel):
    """Frozen. An unknown field, a number in quotes and a number that is not finite are errors."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)
