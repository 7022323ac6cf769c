"""The errors that a user can mend. Each message names the cause and the fix."""

from collections.abc import Iterable
from difflib import get_close_matches

CHOICES_SHOWN = 25


class NewskgError(Exception):
    """A user's error. The command line prints its message alone, with no traceback.

    A fix that needs a command, an option or a file is of no use on a page or over the REST API.
    Give it as `terminal`, and what can be done there instead as `web`.
    """

    def __init__(self, message: str = "", *, terminal: str = "", web: str = "") -> None:
        super().__init__(f"{message} {terminal}" if terminal else message)
        self.for_web = f"{message} {web}" if web else message
        """The message for a page or the REST API. `str(error)` is that for a terminal."""


class NotFound(NewskgError):
    """What was named is not there. The REST API answers 404."""


class Conflict(NewskgError):
    """A write would overwrite an article, or bring back an erased one. The REST API answers 409."""


class Unavailable(NewskgError):
    """The request was sound, and may work later. The REST API answers 503."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> NewskgError:
    """The error for a name that is not among the valid ones, with the nearest of them."""
    valid = sorted(choices)
    message = f"Unknown {kind} '{name}'."
    if nearest := get_close_matches(name, valid, n=1):
        message += f" Did you mean '{nearest[0]}'?"
    if not valid:
        return NewskgError(f"{message} There are none yet.")
    more = ", ..." if len(valid) > CHOICES_SHOWN else "."
    return NewskgError(f"{message} Choices: {', '.join(valid[:CHOICES_SHOWN])}{more}")
