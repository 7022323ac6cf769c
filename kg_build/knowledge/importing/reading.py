"""What the readers of all formats share: the callback for triples, their errors and size limits."""

import json
from typing import IO, Any, NamedTuple, Protocol

MAX_DOCUMENT_BYTES = 1 << 30
MAX_NESTING = 100


class Validity(NamedTuple):
    """When a statement holds. The dates are ISO text, as exact as the source is."""

    former: bool = False
    """Whether it had ended when it was imported. This can be true without a known `until`."""
    since: str | None = None
    until: str | None = None


UNDATED = Validity()


class AddTriple(Protocol):
    """Takes one triple. A blank node is `_:label`. Only a literal has a datatype."""

    def __call__(
        self,
        subject: str,
        predicate: str,
        value: str,
        language: str | None = None,
        datatype: str | None = None,
        validity: Validity = UNDATED,
    ) -> None: ...


class BadFileError(Exception):
    """A fault in a knowledge base's file. `read_triples` adds the file's name to the message."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line


def read_whole(stream: IO[bytes]) -> bytes:
    """Read all of a file whose format cannot be streamed, up to the size limit."""
    content = bytearray()
    while chunk := stream.read(1 << 20):
        content += chunk
        if len(content) > MAX_DOCUMENT_BYTES:
            raise BadFileError(
                f"this format is read whole, and the file is over {MAX_DOCUMENT_BYTES >> 20:,} MiB."
                " Split it, or convert it to N-Triples or Turtle, which have no limit"
            )
    return bytes(content)


def parse_json(content: bytes, first_line: int = 1) -> Any:
    """Parse JSON. `first_line` is where it starts in its file, for the error message."""
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON ({error.msg}, column {error.colno})"
        raise BadFileError(cause, first_line + error.lineno - 1) from error
    except UnicodeDecodeError as error:
        raise not_utf8(error, first_line) from error
    except RecursionError as error:
        raise too_deep() from error
    except ValueError as error:
        raise BadFileError(f"not valid JSON ({error})", first_line) from error


def not_utf8(error: UnicodeDecodeError, first_line: int = 1) -> BadFileError:
    line = first_line + error.object.count(b"\n", 0, error.start)
    return BadFileError("not UTF-8 text. Save the file as UTF-8", line)


def too_deep() -> BadFileError:
    return BadFileError(f"nested more than {MAX_NESTING} levels deep. Flatten it")
