"""What a store records about its last load."""

import json
from dataclasses import asdict, dataclass, field
from typing import Literal


@dataclass(frozen=True)
class GraphState:
    status: Literal["never built", "unfinished", "finished"] = "never built"
    build_id: str | None = None
    workspace_id: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
    """The size of each table of the finished build."""
    edge_types: list[str] = field(default_factory=list)
    """The types that loads have written. A relationship of any other type is the user's."""
    writer: str | None = None
    """The last load that changed anything."""

    @property
    def finished(self) -> bool:
        return self.status == "finished"

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | None) -> "GraphState":
        return cls(**json.loads(text)) if text else cls()
