"""How the core tells a user that something about their input needs attention."""

import warnings


class InputError(ValueError):
    """Input that cannot be used. The message is one line and names the cause."""


class Notice(UserWarning):
    """Input that was usable after a repair which the user should know about."""


def notify(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=3)


def quoted(text: object, longest: int = 60) -> str:
    """A user's text, made safe to stand in a one-line message."""
    shown = str(text)
    return repr(shown if len(shown) <= longest else shown[: longest - 1] + "…")
