"""What an operation says that it answers. Ninja checks each answer, and OpenAPI describes it."""

from typing import Any

from pydantic import BaseModel, ConfigDict

EVERY_CALLS_REFUSALS = (401, 403, 422, 429, 503)


class Answer(BaseModel):
    """Takes its fields from a dict or an object. Ninja's own Schema does that in Python, slowly."""

    model_config = ConfigDict(from_attributes=True)


class Error(Answer):
    detail: str


def answers(success: Any, *refusals: int) -> dict[int, Any]:
    """`success` is the model for 200, or a dict of them by status."""
    statuses = success if isinstance(success, dict) else {200: success}
    return statuses | dict.fromkeys(sorted([*EVERY_CALLS_REFUSALS, *refusals]), Error)
