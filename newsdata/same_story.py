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
from newsdata.word_sets import words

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
    before, after = _texts(old, new)
    phrases = max(_part(before.phrases, after.phrases), _part(after.phrases, before.phrases))
    opening = _cosine(before.opening, after.opening)
    headline = max(_part(before.headline, after.opening), _part(after.headline, before.opening))
    # A column may have one headline every day.
    same_headline = _cosine(before.headline, after.headline) >= 0.6 and not _filed_apart(old, new)
    stories = before.is_story and after.is_story
    if phrases >= 0.6 or opening >= 0.6 or (same_headline and (opening >= 0.2 or not stories)):
        return Match.SAME
    # A new headline, or a first body, that says what the stored text says.
    if not stories and headline >= 0.75 and len(before.opening & after.opening) >= 2:
        return Match.DOUBTFUL if _filed_apart(old, new) else Match.SAME
    if stories:
        related = phrases >= 0.4 or same_headline or (headline >= 0.5 and opening >= 0.15)
        # A first brief report is spread over the whole of the story that grows from it.
        grew = len(after.terms) >= 2 * len(before.terms)
        related = related or (grew and _part(before.opening, after.terms) >= 0.4)
    else:
        headline_alone = not (before.phrases and after.phrases)
        too_short = min(len(before.opening), len(after.opening)) < 2
        related = headline >= 0.5 or too_short
        related = related or (headline_alone and (headline >= 0.33 or _same_minute(old, new)))
    only_adds = not any(old.get(name) and new.get(name) for name in TEXT_FIELDS)
    # An id that was made from the URL says nothing more than the URL does.
    by_url = has_same_page(old, new) and not (stories and _has_id_of_url(new))
    return Match.DOUBTFUL if related or opening >= 0.25 or only_adds or by_url else Match.DIFFERENT


class _Text:
    def __init__(self, title: list[str], abstract: list[str], body: list[str]) -> None:
        terms, text = _terms([*title, *abstract, *body]), body or abstract
        self.opening, self.terms = set(terms[:OPENING_TERMS]), set(terms[: 4 * OPENING_TERMS])
        self.headline = set(_terms(title) if title else terms[:FEWEST_TERMS_OF_A_STORY])
        self.is_story = len(_terms(text)) >= FEWEST_TERMS_OF_A_STORY
        self.phrases = set(zip(text, text[1:], text[2:], strict=False))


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
