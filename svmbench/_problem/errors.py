"""The two ways in which a request is refused. Each message names the cause and the remedy."""


class InputError(ValueError):
    """The data or a setting does not describe a problem."""


class UnsupportedError(InputError):
    """The problem is valid, but this solver cannot take it."""
