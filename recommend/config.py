"""A model's config from the keys of a settings file."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import fields
from importlib.resources import files
from typing import Any

from pydantic import TypeAdapter, ValidationError

from newsdata.errors import NewskgError, unknown

PAPERS = files("recommend") / "papers"


def make_config(kind: Any, model: str, values: Mapping[str, Any]) -> Any:
    """The dataclass `kind` with these values. Unknown keys and wrong types are refused.

    `preset = "paper"` stands for the settings of the model's paper, which other keys override.
    """
    values = dict(values)
    if "preset" in values:
        values = _preset(model, values.pop("preset")) | values
    names = [field.name for field in fields(kind)]
    for key in values:
        if key not in names:
            raise unknown(f"{model} setting", key, [*names, "preset"])
    try:
        # As JSON, strictness still lets a list be a tuple and a whole number a float.
        return TypeAdapter(kind).validate_json(json.dumps(values, default=str), strict=True)
    except ValidationError as error:
        problem = error.errors()[0]
        key = f"{problem['loc'][0]}: " if problem["loc"] else ""
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        raise NewskgError(f"Wrong {model} setting. {key}{message}.") from None


def _preset(model: str, name: object) -> dict[str, Any]:
    if name != "paper":
        raise unknown("preset", str(name), ["paper"])
    papers = {path.name.removesuffix(".toml"): path for path in PAPERS.iterdir()}
    if model not in papers:
        raise NewskgError(
            f"'{model}' has no paper's settings. These do: {', '.join(sorted(papers))}."
        )
    return tomllib.loads(papers[model].read_text(encoding="utf-8"))
