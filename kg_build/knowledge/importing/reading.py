"""What the readers of every format share: where triples go, how they fail, and size limits."""

import json
from typing import IO, Any, NamedTuple, Protocol

MAX_DOCUMENT_BYTES = 1 << 30
MAX_NESTING = 100


class Period(NamedTuple):
    """When a statement holds. The dates are ISO text, as exact as the source is."""

    former: bool = False
    """Whether it had ended at the import, on a date that may be unknown."""
    since: str | None = None
    until: str | None = None


UNDATED = Period()


class AddTriple(Protocol):
    """Takes one triple. A blank node is `_:label`. Only a literal has a datatype."""

    def __call__(
        self,
        subject: str,
        predicate: str,
        value: str,
        language: str | None = None,
        datatype: str | None = None,
        period: Period = UNDATED,
    ) -> None: ...


class UnreadableError(Exception):
    """A fault in a file, whose name the catcher adds."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line


def read_whole(stream: IO[bytes]) -> bytes:
    """All of a file in a format that cannot be streamed."""
    content = bytearray()
    while chunk := stream.read(1 << 20):
        content += chunk
        if len(content) > MAX_DOCUMENT_BYTES:
            raise UnreadableError(
                f"this format is read whole, and the file is over {MAX_DOCUMENT_BYTES >> 20:,} MiB."
                " Split it, or convert it to N-Triples or Turtle, which have no limit"
            )
    return bytes(content)


def parse_json(content: bytes, first_line: int = 1) -> Any:
    """The value of JSON that starts on the given line of its file."""
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON ({error.msg}, column {error.colno})"
        raise UnreadableError(cause, first_line + error.lineno - 1) from error
    except UnicodeDecodeError as error:
        raise not_utf8(error, first_line) from error
    except RecursionError as error:
        raise too_deep() from error
    except ValueError as error:
        raise UnreadableError(f"not valid JSON ({error})", first_line) from error


def not_utf8(error: UnicodeDecodeError, first_line: int = 1) -> UnreadableError:
    line = first_line + error.object.count(b"\n", 0, error.start)
    return UnreadableError("not UTF-8 text. Save the file as UTF-8", line)


def too_deep() -> UnreadableError:
    return UnreadableError(f"nested more than {MAX_NESTING} levels deep. Flatten it")
