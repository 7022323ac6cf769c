"""The base classes of the API's schemas, and the parsing of bodies, query strings and ids.

The schemas themselves are beside their endpoints. Their names and docstrings appear in OpenAPI.
"""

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
MAX_COMMAS_IN_AN_ITEM = 8
# The error statuses that any endpoint may give.
COMMON_ERRORS = (401, 403, 422, 429, 503)


def _int_to_str(value: object) -> object:
    """Many systems use integers as ids, so those are accepted. 1.5 or true is a mistake."""
    return str(value) if type(value) is int else value


Id = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=limits.ID_LENGTH, pattern=NO_NUL
    ),
    BeforeValidator(_int_to_str),
]
ImpressionId = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=limits.IMPRESSION_ID_LENGTH, pattern=NO_NUL
    ),
    BeforeValidator(_int_to_str),
]


class RequestBody(BaseModel):
    """A JSON body. An unknown field is refused, because ignoring a typo would lose data."""

    model_config = ConfigDict(extra="forbid")


class QueryParams(BaseModel):
    """A query string. An unknown parameter is refused: ignoring a typo gives a wrong answer."""

    @model_validator(mode="after")
    def _refuse_unknown(self, info: ValidationInfo) -> Self:
        known = [field.alias or name for name, field in type(self).model_fields.items()]
        for name in (info.context or {})["request"].GET:
            # Libraries such as jQuery add `_` to bust caches.
            if name not in known and not name.startswith("_"):
                raise unknown("parameter", name[:100], known)
        return self


class ResponseSchema(BaseModel):
    """Reads its fields from a dict or an object. Ninja's own Schema does the same, but slowly."""

    model_config = ConfigDict(from_attributes=True)


class Error(ResponseSchema):
    detail: str


def responses(success: Any, *errors: int) -> dict[int, Any]:
    """An endpoint's `response=`: its schemas by status, which Ninja checks and documents.

    `success` is the schema for 200, or a dict of schemas by status.
    """
    statuses = success if isinstance(success, dict) else {200: success}
    return statuses | dict.fromkeys(sorted([*COMMON_ERRORS, *errors]), Error)


class RequestParser(parser.Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        too_deep = NewskgError(f"The body nests over {limits.JSON_DEPTH} deep. Flatten it.")
        try:
            body = json.loads(request.body, parse_constant=_refuse_constant)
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
        """An empty parameter counts as absent."""
        given = {name: [value for value in values if value] for name, values in data.lists()}
        return {
            name: _split_list(values) if name in list_fields else values[-1]
            for name, values in given.items()
            if values
        }


class EscapedConverter(PathConverter):
    """`<escaped:id>`. The server leaves the API's paths escaped, so `%2F` is not a slash."""

    def to_python(self, value: str) -> str:
        return unquote(value)


register_converter(EscapedConverter, "escaped")


def _split_list(values: list[str]) -> list[str]:
    """Split values at commas. An id or a name may contain a comma, so keep the whole value too."""
    items = [item.strip() for value in values for item in value.split(",")]
    items += [value for value in values if 0 < value.count(",") <= MAX_COMMAS_IN_AN_ITEM]
    return [item for item in dict.fromkeys(items) if item]


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")


def _depth(value: object) -> int:
    depth, level = 0, [value]
    while nests := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = [
            item for nest in nests for item in (nest.values() if isinstance(nest, dict) else nest)
        ]
    return depth
