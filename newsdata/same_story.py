"""Whether an article that arrives under a stored id is a version of that story, or another one.

It is judged by words alone, in any language. Corrections keep most of their phrases, and a
rewritten story keeps its names and subject in its opening. The thresholds were chosen on BBC
stories; docs/removal.md has the rates of error.
"""

import hashlib
import math
import re
import unicodedata
from collections.abc import Mapping
from enum import Enum, auto
from itertools import islice, takewhile
from typing import Any

from newsdata.article_urls import key_of, names_one_story
from newsdata.tables import TEXT_FIELDS
from newsdata.text import words

Fields = Mapping[str, Any]

# Thai, Japanese and Chinese have no spaces, so two characters stand for a word.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# Not \W, which would cut the words of Indian scripts at every vowel sign.
PUNCTUATION = r"\s!-/:-@\[-`{-\xbf\u2000-\u206f\u3000-\u303f"
WORD = re.compile(rf"(?=([{UNSPACED}]{{2}}))|([^{PUNCTUATION}{UNSPACED}]+)")
MOST_WORDS = 5_000
# Cutting words to this length joins "reopens" and "reopened".
STEM = 5
OPENING_TERMS = 50
# A text with fewer terms is a headline or a notice, and can be rewritten with none of them left.
FEWEST_TERMS_OF_A_STORY = 12
LONGEST_FOOTER = 60
OF_A_FOOTER = words("subscribe subscription newsletter copyright reserved donate advertisement")
FIVE_MINUTES = 300_000_000
# A notice that takes a story's place need not share a word with it.
RETRACTION = re.compile(
    r"^\W*(retracted|retraction|withdrawn|removed|correction|clarification)\s*([^\w\s]|$)"
    r"|\b(this|the|our) (article|story|report) (has been|was) (retracted|withdrawn|removed)",
    re.IGNORECASE,
)
COMMON = words(
    """about after again against all also among and any are back because been before being between
    both but can could did does down during each first for four from get had has have her here him
    his how into its just last like made make many may more most mrs much must new news next not
    now off one only other our out over own said say says she should since some still such than
    that the their them then there these they this those three through time told too two under
    until was week were what when where which while who why will with would year years you your
    monday tuesday wednesday thursday friday saturday sunday today yesterday story article
    aber als auch auf aus bei das dem den der des die ein eine einen einer für hat ist mit nach
    nicht sich sind und von wird avec dans est les par pas pour que qui sur une con del las los
    para por una che della per dos com uma een het van voor att det fra för har med och som til"""
)


class Match(Enum):
    SAME = auto()
    DOUBTFUL = auto()
    """Little in common, but not plainly another story."""
    DIFFERENT = auto()


def plainly_different(old: Fields, new: Fields) -> bool:
    return compare(old, new) is Match.DIFFERENT


def compare(old: Fields, new: Fields) -> Match:
    """Each has some of an article's fields. A missing or empty one is no evidence."""
    if all(new.get(name) in (None, old.get(name)) for name in TEXT_FIELDS):
        return Match.SAME
    shared, apart = _Shared(*_texts(old, new)), _filed_apart(old, new)
    if shared.phrases >= 0.6 or shared.opening >= 0.6:
        return Match.SAME
    # A column may have one headline every day, under another date or URL.
    same_headline = shared.headlines >= 0.6 and not apart
    if shared.are_stories:
        same = same_headline and shared.opening >= 0.2
        related = same_headline or _stories_are_related(shared)
    else:
        same = same_headline or (
            shared.headline_in_text >= 0.75 and shared.terms >= 2 and not apart
        )
        related = _notices_are_related(shared, _same_minute(old, new))
    if same:
        return Match.SAME
    only_adds = not any(old.get(name) and new.get(name) for name in TEXT_FIELDS)
    # An id that was made from the URL says nothing more than the URL does.
    by_url = has_same_page(old, new) and not (shared.are_stories and _has_id_of_url(new))
    retracts = any(RETRACTION.search((new.get(name) or "")[:200]) for name in TEXT_FIELDS)
    return Match.DOUBTFUL if related or only_adds or by_url or retracts else Match.DIFFERENT


class _Text:
    def __init__(self, title: list[str], abstract: list[str], body: list[str]) -> None:
        terms, text = _terms([*title, *abstract, *body]), body or abstract
        self.opening, self.terms = set(terms[:OPENING_TERMS]), set(terms[: 4 * OPENING_TERMS])
        self.headline = set(_terms(title) if title else terms[:FEWEST_TERMS_OF_A_STORY])
        self.is_story = len(_terms(text)) >= FEWEST_TERMS_OF_A_STORY
        self.phrases = set(zip(text, text[1:], text[2:], strict=False))


class _Shared:
    """What two texts have in common. The floats are shares, from 0 to 1."""

    def __init__(self, old: _Text, new: _Text) -> None:
        self.are_stories = old.is_story and new.is_story
        self.one_is_a_headline = not (old.phrases and new.phrases)
        self.fewest_terms = min(len(old.opening), len(new.opening))
        self.terms = len(old.opening & new.opening)
        self.phrases = max(_part(old.phrases, new.phrases), _part(new.phrases, old.phrases))
        self.opening = _cosine(old.opening, new.opening)
        self.headlines = _cosine(old.headline, new.headline)
        self.headline_in_text = max(
            _part(old.headline, new.opening), _part(new.headline, old.opening)
        )
        # A first brief report is spread over the whole of the story that grows from it.
        grew = len(new.terms) >= 2 * len(old.terms)
        self.kept_in_longer_text = _part(old.opening, new.terms) if grew else 0.0


def _stories_are_related(shared: _Shared) -> bool:
    enough_of_opening = 0.15 if shared.headline_in_text >= 0.5 else 0.25
    kept = max(shared.phrases, shared.kept_in_longer_text)
    return kept >= 0.4 or shared.opening >= enough_of_opening


def _notices_are_related(shared: _Shared, same_minute: bool) -> bool:
    """For a pair of which at least one is only a headline or a sentence."""
    if shared.fewest_terms < 2 or shared.opening >= 0.25 or shared.headline_in_text >= 0.5:
        return True
    return shared.one_is_a_headline and (shared.headline_in_text >= 0.33 or same_minute)


def _texts(old: Fields, new: Fields) -> tuple[_Text, _Text]:
    """Both, without a short ending that they share: it may be the outlet's footer."""
    first, second = ([_words(each.get(name) or "") for name in TEXT_FIELDS] for each in (old, new))
    pairs = zip(reversed(first[-1]), reversed(second[-1]), strict=False)
    ending = [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
    rest = min(len(first[-1]), len(second[-1])) - len(ending)
    like_footer = rest > len(ending) or not OF_A_FOOTER.isdisjoint(ending)
    if rest and like_footer and 0 < len(ending) <= LONGEST_FOOTER:
        del first[-1][-len(ending) :], second[-1][-len(ending) :]
    return _Text(*first), _Text(*second)


def _words(text: str) -> list[str]:
    found = WORD.finditer(unicodedata.normalize("NFKC", text).casefold())
    return [word[1] or word[2] for word in islice(found, MOST_WORDS)]


def _terms(text: list[str]) -> list[str]:
    """The distinct stems of the words that carry meaning, in order."""
    kept = (w for w in text if (len(w) > 2 or w >= UNSPACED[0]) and w not in COMMON)
    return list(dict.fromkeys(word.removesuffix("s")[:STEM] for word in kept))


def _part(first: set[Any], second: set[Any]) -> float:
    """How much of the first set the second holds."""
    return len(first & second) / max(len(first), 1)


def _cosine(first: set[str], second: set[str]) -> float:
    return len(first & second) / max(math.sqrt(len(first) * len(second)), 1)


def has_same_page(old: Fields, new: Fields) -> bool:
    """Whether both have one URL, and it looks like an article's own."""
    key = key_of(new.get("url"))
    return key is not None and key == key_of(old.get("url")) and names_one_story(key)


def _has_id_of_url(article: Fields) -> bool:
    return hashlib.sha256(article["url"].encode()).hexdigest()[:16] == article.get("id")


def _same_minute(old: Fields, new: Fields) -> bool:
    """Two stories often share a round time, but seldom any other."""
    time = new.get("published_at")
    return isinstance(time, int) and time == old.get("published_at") and time % FIVE_MINUTES != 0


def _filed_apart(old: Fields, new: Fields) -> bool:
    """Whether both have a URL or a date, and all of those that both have differ."""
    both = [name for name in ("url", "published_at") if old.get(name) and new.get(name)]
    return bool(both) and all(old[name] != new[name] for name in both)
