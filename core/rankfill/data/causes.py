"""Why a file cannot be read as it stands, with the options that would settle it."""

import json
from collections.abc import Callable, Sequence
from urllib.parse import quote

from pydantic import BaseModel, Field

from rankfill.data.errors import InvalidInput

_MOST_SPELLED_OUT, _LONGEST_QUOTE = 50, 60


class Setting(BaseModel):
    """A reading option with one value. Add it to those that were sent."""

    name: str
    value: str


class Choice(BaseModel):
    meaning: str
    options: list[Setting]

    @classmethod
    def of(cls, meaning: str, name: str, *values: str) -> Choice:
        return cls(meaning=meaning, options=[Setting(name=name, value=value) for value in values])


class Cause(BaseModel):
    """One thing that a file leaves open."""

    message: str
    column: str | None = Field(None, description="Its name, or its number from 1.")
    cells: list[str] = Field([], description="As they are typed.")
    choices: list[Choice] = Field([], description="Any one of them settles it. The likeliest is first.")


class Undecided(InvalidInput):
    """A refusal that names all its causes."""

    def __init__(self, causes: Sequence[Cause]) -> None:
        super().__init__(causes)
        self.causes = list(causes)

    def __str__(self) -> str:
        return "\n".join(self.lines(lambda own: f"{own.name}={quote(own.value, safe=':,/')}", "&"))

    def lines(self, spell: Callable[[Setting], str], joint: str) -> list[str]:
        """Each cause and its choices, as `spell` writes options. The last line has the first choice of each."""
        lines = [
            line
            for cause in self.causes[:_MOST_SPELLED_OUT]
            for line in (
                cause.message,
                *(f"  {own.meaning}: {joint.join(map(spell, own.options))}" for own in cause.choices),
            )
        ]
        if len(self.causes) > _MOST_SPELLED_OUT:
            lines.append(f"There are {len(self.causes) - _MOST_SPELLED_OUT:,} more.")
        firsts = dict.fromkeys(
            spell(own) for cause in self.causes for first in cause.choices[:1] for own in first.options
        )
        if len(self.causes) > 1 and firsts:
            lines.append(f"For the first choice of each: {joint.join(firsts)}")
        return lines


def quoted(cell: str) -> str:
    return json.dumps(cell[:_LONGEST_QUOTE] + "\u2026" * (len(cell) > _LONGEST_QUOTE), ensure_ascii=False)
