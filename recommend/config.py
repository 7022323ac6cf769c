"""A model's config from the keys of a settings file."""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from pydantic import TypeAdapter, ValidationError

from newsdata.errors import NewskgError, unknown


def make_config(kind: Any, model: str, values: Mapping[str, Any]) -> Any:
    """The dataclass `kind` with these values. Unknown keys and wrong types are refused."""
    names = [field.name for field in fields(kind)]
    for key in values:
        if key not in names:
            raise unknown(f"{model} setting", key, names)
    try:
        # As JSON, strictness still lets a list be a tuple and a whole number a float.
        return TypeAdapter(kind).validate_json(json.dumps(dict(values), default=str), strict=True)
    except ValidationError as error:
        problem = error.errors()[0]
        key = f"{problem['loc'][0]}: " if problem["loc"] else ""
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        raise NewskgError(f"Wrong {model} setting. {key}{message}.") from None
