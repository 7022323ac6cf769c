"""Whether an article is about a team sport, by its words."""

from spacy.strings import get_string_id
from spacy.tokens import Doc

from kg_build.mentions import english

# An article is about a team sport if it has this many different words of one.
SPORT_WORDS_NEEDED = 3

_SPORT = frozenset(map(get_string_id, english.TEAM_SPORT | english.PLAYERS))


def is_about_team_sport(doc: Doc) -> bool:
    return len(_SPORT.intersection(doc.to_array("LOWER").tolist())) >= SPORT_WORDS_NEEDED
