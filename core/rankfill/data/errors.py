"""The refusals that callers can act on. Their messages name the cause and are safe to show."""


class InvalidInput(Exception):
    """The data or the parameters make no sense."""


class TooLarge(Exception):
    """The input is past a stated limit."""
