"""Puts real ids into schemathesis's requests. With random ones, nearly every answer is a 404."""

import json
import os
from random import Random
from urllib.parse import quote

import schemathesis

KNOWN = json.loads(os.environ["KNOWN_VALUES"])
SHARE_OF_REQUESTS = 0.6


def with_known(value, draws, name=None):
    if isinstance(value, dict):
        return {key: with_known(item, draws, key) for key, item in value.items()}
    if isinstance(value, list):
        return [with_known(item, draws, name) for item in value]
    return draws.choice(KNOWN[name]) if isinstance(value, str) and name in KNOWN else value


@schemathesis.hook
def map_case(context, case):
    # Seeded by the request, so that it is the same when it is sent again.
    draws = Random(ascii((case.path_parameters, case.query, case.body)))
    if draws.random() < SHARE_OF_REQUESTS:
        case.query, case.body = with_known(case.query, draws), with_known(case.body, draws)
        if isinstance((case.path_parameters or {}).get("id"), str):
            case.path_parameters["id"] = quote(draws.choice(KNOWN["id"]), safe="")
        if "number" in (case.path_parameters or {}):
            case.path_parameters["number"] = 1
    return case
