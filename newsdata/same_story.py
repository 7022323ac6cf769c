"""Deciding whether an article that arrives under a stored id is the same story or another one.

The test uses only word overlap, so it works in any language. A correction keeps most of its phrases
(word trigrams). A rewritten story keeps its names and its subject in its opening. The thresholds
were chosen on BBC stories, and docs/figures.md has the error rates.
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

# Thai, Japanese and Chinese have no spaces, so each pair of characters counts as a word.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# Not \W, which would cut the words of Indian scripts at every vowel sign.
PUNCTUATION = r"\s!-/:-@\[-`{-\xbf\u2000-\u206f\u3000-\u303f"
WORD = re.compile(rf"(?=([{UNSPACED}]{{2}}))|([^{PUNCTUATION}{UNSPACED}]+)")
MAX_WORDS = 5_000
# Cutting words to this length joins "reopens" and "reopened".
STEM_LENGTH = 5
OPENING_TERMS = 50
# A text with fewer terms is a headline or a short notice. A rewrite of it may share no term.
FEWEST_TERMS_OF_A_STORY = 12
LONGEST_FOOTER = 60
FOOTER_WORDS = words("subscribe subscription newsletter copyright reserved donate advertisement")
FIVE_MINUTES = 300_000_000
# A retraction notice that replaces a story may share no word with the story.
RETRACTION = re.compile(
    r"^\W*(retracted|retraction|withdrawn|removed|correction|clarification)\s*([^\w\s]|$)"
    r"|\b(this|the|our) (article|story|report) (has been|was) (retracted|withdrawn|removed)",
    re.IGNORECASE,
)
STOP_WORDS = words(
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


class Verdict(Enum):
    SAME = auto()
    DOUBTFUL = auto()
    """The texts have little in common, but are not clearly different stories."""
    DIFFERENT = auto()


def compare(old: Fields, new: Fields) -> Verdict:
    """Compare the fields of two articles. A field that is missing or empty is not evidence."""
    if all(new.get(name) in (None, old.get(name)) for name in TEXT_FIELDS):
        return Verdict.SAME
    overlap, differ = _Overlap(*_texts(old, new)), _differ_in_url_or_date(old, new)
    if overlap.phrases >= 0.6 or overlap.opening >= 0.6:
        return Verdict.SAME
    # A regular column may have the same headline every day, but with another date or URL.
    same_headline = overlap.headlines >= 0.6 and not differ
    if overlap.are_stories:
        same = same_headline and overlap.opening >= 0.2
        related = same_headline or _stories_are_related(overlap)
    else:
        same = same_headline or (
            overlap.headline_in_text >= 0.75 and overlap.terms >= 2 and not differ
        )
        related = _notices_are_related(overlap, _same_minute(old, new))
    if same:
        return Verdict.SAME
    only_adds = not any(old.get(name) and new.get(name) for name in TEXT_FIELDS)
    # If the id was made from the URL, an equal URL is no further evidence.
    by_url = has_same_page(old, new) and not (overlap.are_stories and _has_id_of_url(new))
    retracts = any(RETRACTION.search((new.get(name) or "")[:200]) for name in TEXT_FIELDS)
    return Verdict.DOUBTFUL if related or only_adds or by_url or retracts else Verdict.DIFFERENT


def has_same_page(old: Fields, new: Fields) -> bool:
    """Whether both articles have the same URL, and it does not look like a section's URL."""
    key = key_of(new.get("url"))
    return key is not None and key == key_of(old.get("url")) and names_one_story(key)


class _Text:
    def __init__(self, title: list[str], abstract: list[str], body: list[str]) -> None:
        terms, text = _terms([*title, *abstract, *body]), body or abstract
        self.opening, self.terms = set(terms[:OPENING_TERMS]), set(terms[: 4 * OPENING_TERMS])
        self.headline = set(_terms(title) if title else terms[:FEWEST_TERMS_OF_A_STORY])
        self.is_story = len(_terms(text)) >= FEWEST_TERMS_OF_A_STORY
        self.phrases = set(zip(text, text[1:], text[2:], strict=False))


class _Overlap:
    """What two texts have in common. Each float is a fraction, from 0 to 1."""

    def __init__(self, old: _Text, new: _Text) -> None:
        self.are_stories = old.is_story and new.is_story
        self.one_is_a_headline = not (old.phrases and new.phrases)
        self.fewest_terms = min(len(old.opening), len(new.opening))
        self.terms = len(old.opening & new.opening)
        self.phrases = max(
            _containment(old.phrases, new.phrases), _containment(new.phrases, old.phrases)
        )
        self.opening = _cosine(old.opening, new.opening)
        self.headlines = _cosine(old.headline, new.headline)
        self.headline_in_text = max(
            _containment(old.headline, new.opening), _containment(new.headline, old.opening)
        )
        # When a brief report grows into a story, its terms are spread over the whole new text.
        grew = len(new.terms) >= 2 * len(old.terms)
        self.kept_in_longer_text = _containment(old.opening, new.terms) if grew else 0.0


def _stories_are_related(overlap: _Overlap) -> bool:
    enough_of_opening = 0.15 if overlap.headline_in_text >= 0.5 else 0.25
    kept = max(overlap.phrases, overlap.kept_in_longer_text)
    return kept >= 0.4 or overlap.opening >= enough_of_opening


def _notices_are_related(overlap: _Overlap, same_minute: bool) -> bool:
    """The test for two texts of which at least one is only a headline or a sentence."""
    if overlap.fewest_terms < 2 or overlap.opening >= 0.25 or overlap.headline_in_text >= 0.5:
        return True
    return overlap.one_is_a_headline and (overlap.headline_in_text >= 0.33 or same_minute)


def _texts(old: Fields, new: Fields) -> tuple[_Text, _Text]:
    """Both texts, without a short ending that they share, which may be the publisher's footer."""
    first, second = ([_words(each.get(name) or "") for name in TEXT_FIELDS] for each in (old, new))
    pairs = zip(reversed(first[-1]), reversed(second[-1]), strict=False)
    ending = [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
    rest = min(len(first[-1]), len(second[-1])) - len(ending)
    like_footer = rest > len(ending) or not FOOTER_WORDS.isdisjoint(ending)
    if rest and like_footer and 0 < len(ending) <= LONGEST_FOOTER:
        del first[-1][-len(ending) :], second[-1][-len(ending) :]
    return _Text(*first), _Text(*second)


def _words(text: str) -> list[str]:
    found = WORD.finditer(unicodedata.normalize("NFKC", text).casefold())
    return [word[1] or word[2] for word in islice(found, MAX_WORDS)]


def _terms(text: list[str]) -> list[str]:
    """The distinct stems of the words that carry meaning, in order."""
    kept = (w for w in text if (len(w) > 2 or w >= UNSPACED[0]) and w not in STOP_WORDS)
    return list(dict.fromkeys(word.removesuffix("s")[:STEM_LENGTH] for word in kept))


def _containment(first: set[Any], second: set[Any]) -> float:
    """The fraction of the first set that is also in the second."""
    return len(first & second) / max(len(first), 1)


def _cosine(first: set[str], second: set[str]) -> float:
    return len(first & second) / max(math.sqrt(len(first) * len(second)), 1)


def _has_id_of_url(article: Fields) -> bool:
    return hashlib.sha256(article["url"].encode()).hexdigest()[:16] == article.get("id")


def _same_minute(old: Fields, new: Fields) -> bool:
    """Whether both have the same time. Round times do not count, as many stories share them."""
    time = new.get("published_at")
    return isinstance(time, int) and time == old.get("published_at") and time % FIVE_MINUTES != 0


def _differ_in_url_or_date(old: Fields, new: Fields) -> bool:
    """Whether a URL or a date can be compared, and all that can be compared differ."""
    both = [name for name in ("url", "published_at") if old.get(name) and new.get(name)]
    return bool(both) and all(old[name] != new[name] for name in both)
