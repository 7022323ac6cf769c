"""Validating a model's hyperparameters, as they come from a TOML file or a saved model."""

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
    """An instance of the dataclass `kind`. Unknown keys and wrong types are refused.

    `preset = "paper"` loads the settings of the model's paper. Other keys override them.
    """
    values = dict(values)
    if "preset" in values:
        values = _preset(model, values.pop("preset")) | values
    names = [field.name for field in fields(kind)]
    for key in values:
        if key not in names:
            raise unknown(f"{model} setting", key, [*names, "preset"])
    try:
        # Strict validation of JSON still accepts a list for a tuple, and an integer for a float.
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
        others = ", ".join(sorted(papers))
        raise NewskgError(f"'{model}' has no paper's settings. These do: {others}.")
    return tomllib.loads(papers[model].read_text(encoding="utf-8"))
