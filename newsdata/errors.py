"""The errors that a user can fix. Each message gives the cause and the fix."""

from collections.abc import Iterable
from difflib import get_close_matches

CHOICES_SHOWN = 25


class NewskgError(Exception):
    """An error of the user's. The command line prints only its message, with no traceback.

    Advice that needs a command, an option or a file does not help on a web page or in the REST API.
    Pass such advice as `terminal`, and the advice for the web as `web`.
    """

    def __init__(self, message: str = "", *, terminal: str = "", web: str = "") -> None:
        super().__init__(f"{message} {terminal}" if terminal else message)
        self.for_web = f"{message} {web}" if web else message
        """The message for a page or the REST API. `str(error)` is the message for a terminal."""


class NotFound(NewskgError):
    """The requested thing does not exist. The REST API answers 404."""


class Conflict(NewskgError):
    """A write would overwrite an article, or bring back an erased one. The REST API answers 409."""


class Unavailable(NewskgError):
    """The request was valid, and may work later. The REST API answers 503."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> NewskgError:
    """The error for an invalid name. It suggests the closest valid name and lists the choices."""
    valid = sorted(choices)
    message = f"Unknown {kind} '{name}'."
    if nearest := get_close_matches(name, valid, n=1):
        message += f" Did you mean '{nearest[0]}'?"
    if not valid:
        return NewskgError(f"{message} There are none yet.")
    more = ", ..." if len(valid) > CHOICES_SHOWN else "."
    return NewskgError(f"{message} Choices: {', '.join(valid[:CHOICES_SHOWN])}{more}")
