"""From a request's text to checked values."""

import json
from typing import Annotated, Any, NoReturn, Self
from urllib.parse import unquote

from django.http import HttpRequest
from django.urls import register_converter
from django.urls.converters import PathConverter
from django.utils.datastructures import MultiValueDict
from ninja import parser
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from newsdata.errors import NewskgError, unknown
from newskg.web import limits

# PostgreSQL cannot store a NUL.
NO_NUL = r"^[^\x00]*$"
MOST_COMMAS_IN_AN_ITEM = 8


def _digits(value: object) -> object:
    """Many systems' ids are numbers. 1.5 or true is a mistake."""
    return str(value) if type(value) is int else value


Id = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=limits.ID_LENGTH, pattern=NO_NUL
    ),
    BeforeValidator(_digits),
]


class Sent(BaseModel):
    """A body. A misspelt field is refused, since ignoring it would lose what it holds."""

    model_config = ConfigDict(extra="forbid")


class Asked(BaseModel):
    """A query string. Ignoring a misspelt parameter would answer another question."""

    @model_validator(mode="after")
    def _nothing_else(self, info: ValidationInfo) -> Self:
        known = [field.alias or name for name, field in type(self).model_fields.items()]
        for name in (info.context or {})["request"].GET:
            # Browsers' libraries add `_` to get past caches.
            if name not in known and not name.startswith("_"):
                raise unknown("parameter", name[:100], known)
        return self


class Parser(parser.Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        too_deep = NewskgError(f"The body nests over {limits.JSON_DEPTH} deep. Flatten it.")
        try:
            body = json.loads(request.body, parse_constant=_no_constant)
        except RecursionError:
            raise too_deep from None
        except ValueError as error:
            raise NewskgError(f"The body is not JSON in UTF-8: {error}.") from None
        if _depth(body) > limits.JSON_DEPTH:
            raise too_deep
        return body

    def parse_querydict(
        self, data: MultiValueDict, list_fields: list[str], request: HttpRequest
    ) -> dict[str, Any]:
        """An empty parameter is an absent one."""
        given = {name: [value for value in values if value] for name, values in data.lists()}
        return {
            name: _items(values) if name in list_fields else values[-1]
            for name, values in given.items()
            if values
        }


def _items(values: list[str]) -> list[str]:
    """Commas part a list's items. An id or a name may hold one too, so the whole also counts."""
    items = [item.strip() for value in values for item in value.split(",")]
    items += [value for value in values if 0 < value.count(",") <= MOST_COMMAS_IN_AN_ITEM]
    return [item for item in dict.fromkeys(items) if item]


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")


def _depth(value: object) -> int:
    depth, level = 0, [value]
    while nests := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = [
            item for nest in nests for item in (nest.values() if isinstance(nest, dict) else nest)
        ]
    return depth


class Escaped(PathConverter):
    """An id in an address. The server leaves the API's paths escaped, so `%2F` is not a slash."""

    def to_python(self, value: str) -> str:
        return unquote(value)


register_converter(Escaped, "escaped")
