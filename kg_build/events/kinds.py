"""What is known of each kind of event: who can take part, and how long one stays in the news."""

from dataclasses import dataclass
from typing import Literal

from newsdata.ontology import DAMAGING_EVENT_KINDS

# A mistake in one of these can harm a person who is named in it.
SENSITIVE_KINDS = (*DAMAGING_EVENT_KINDS, "death")

Role = Literal["actor", "target"]
ROLES: tuple[Role, ...] = "actor", "target"

_PERSON = ("Person",)
# A newspaper, a website or a festival is often typed as a Work, a Product or an Event. A team or a
# government goes by the name of its place.
_BODY = ("Organization", "Place", "Group", "Event", "Work", "Product", "Concept")
_COMPANY = ("Organization", "Place", "Work", "Product", "Concept")
_AGENT = (*_PERSON, "Organization", "Place", "Group", "Product", "Concept")
_ANYONE = (*_PERSON, *_BODY)
_THING = ("Event", "Work", "Product", "Organization", "Concept")


@dataclass(frozen=True)
class Kind:
    actors: tuple[str, ...]
    targets: tuple[str, ...]
    """The entity types that each party may have. It is empty if the kind has no such party."""
    days: int
    """Reports that are further apart than this are about different events."""
    main: Role | None = None
    """The party that tells which event is meant, where a report names no other."""
    recurs: bool = False
    """Whether the same parties often have another such event."""
    symmetric: bool = False
    """Whether both parties are needed, in either order."""

    def allows(self, role: Role, entity_type: str) -> bool:
        return entity_type in (self.actors if role == "actor" else self.targets)


KINDS = {
    "acquisition": Kind(_AGENT, _BODY, 365, "target"),
    "deal": Kind(_ANYONE, _ANYONE, 90, symmetric=True),
    "appointment": Kind(_PERSON, _BODY, 180, "actor"),
    "departure": Kind(_PERSON, _BODY, 180, "actor"),
    "lawsuit": Kind(_ANYONE, _ANYONE, 730),
    "charge": Kind(_AGENT, _AGENT, 365, "target"),
    "penalty": Kind(_AGENT, _AGENT, 90, "target"),
    "acquittal": Kind(_AGENT, _AGENT, 90, "target"),
    "criticism": Kind(_ANYONE, _ANYONE, 7, recurs=True),
    "meeting": Kind(_ANYONE, _ANYONE, 7, recurs=True, symmetric=True),
    "victory": Kind(_AGENT, _AGENT, 3, recurs=True),
    "award": Kind(_ANYONE, (*_THING, "Place"), 60, recurs=True),
    "release": Kind((*_PERSON, "Organization", "Place", "Group"), _THING, 365, "target"),
    "attack": Kind(_AGENT, _AGENT, 3, recurs=True),
    "death": Kind((), _PERSON, 36_500, "target"),
    "results": Kind(_COMPANY, (), 14, "actor", recurs=True),
    "job_cuts": Kind(_COMPANY, (), 45, "actor", recurs=True),
    "bankruptcy": Kind(_COMPANY, (), 365, "actor"),
}
