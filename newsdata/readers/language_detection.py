"""Language detection with py3langid, for feeds, pages and rows that do not give their language."""

from collections import Counter
from functools import cache
from typing import Any

import polars as pl

from newsdata.text import language_code

# The probability that a guess needs. Two sentences mostly reach it. A headline seldom does, and
# guesses below it are often wrong.
MIN_PROBABILITY = 0.9
CHARACTERS_READ = 1_000
TEXTS_READ_TOGETHER = 50

# py3langid takes seconds to load, and minutes for a million texts. These two patterns recognise
# most English text without it.
ENGLISH_WORD = r"\b(?:the|The|and|with|that|from|said|has|have|were|which|their|would|been|its)\b"
FOREIGN_SIGN = (
    r"[\p{L}--[a-zA-Z]]|\b[ldLD]['’][a-z]|\b(?:der|die|das|und|mit|nach|von|im|auf|bei|ein|eine|"
    r"gegen|ist|nicht|zum|zur|le|la|les|des|du|et|un|une|pour|dans|sur|au|de|el|los|las|del|en|y|"
    r"por|con|para|que|il|di|della|che|e|da|em|com|het|een|van|voor|op|og|och|til|er|av|af|i|att|"
    r"ja|w|z|na|si|cu|je|ve|bir|yang|dan|Der|Die|Das|Le|La|Les|El|Il|Het|De)\s"
)
# An English text of this length has some of the words in `ENGLISH_WORD`.
LONG_TEXT = 120
# If the workspace's language is not English, this many texts are tested for other languages.
SAMPLE = 300
# If this share of the texts is in other languages, py3langid reads every doubtful text.
MIXED_SHARE = 0.05
MIN_WEIGHTED_PROBABILITY = 0.95


def guess_languages(texts: list[str]) -> list[str | None]:
    """Each text's language. Texts that are too short to tell are joined, and detected together."""
    openings = [text[:CHARACTERS_READ] for text in texts]
    own = [_guess(text) for text in openings]
    left = [text for text, language in zip(openings, own, strict=True) if not language]
    shared = _guess("\n".join(left[:TEXTS_READ_TOGETHER]))
    if not shared and len(found := set(filter(None, own))) == 1:
        (shared,) = found
    return [language or shared for language in own]


def detect_column_languages(texts: pl.Series, expected: str) -> pl.Series:
    """Each text's language, or null in doubt. It is fast if most are in the `expected` language."""
    english = texts.str.count_matches(ENGLISH_WORD)
    foreign = texts.str.count_matches(FOREIGN_SIGN)
    plainly_english = (english >= 2) & (english > foreign)
    languages = plainly_english.replace_strict({True: "en", False: None}, return_dtype=pl.String)
    doubtful = (~plainly_english).arg_true()
    if expected == "en":
        signs = (foreign > 0) | ((english == 0) & (texts.str.len_chars() > LONG_TEXT))
        tried = (signs & ~plainly_english).arg_true()
    else:
        tried = doubtful.gather_every(len(doubtful) // SAMPLE + 1)
    guesses = {index: _guess(texts[index]) for index in tried}
    if not (others := sum(guess not in (None, expected) for guess in guesses.values())):
        return languages
    if expected != "en" or others >= MIXED_SHARE * len(texts):
        guesses |= {index: _guess(texts[index]) for index in doubtful if index not in guesses}
    counts = Counter(filter(None, guesses.values()))
    counts["en"] += int(plainly_english.sum())
    # Texts that were not read count for the expected language, which is never ruled out.
    counts[expected] += len(doubtful) - len(guesses) + 1
    unsure = [index for index, guess in guesses.items() if guess is None]
    guesses |= zip(unsure, _guess_among([texts[index] for index in unsure], counts), strict=True)
    return languages.scatter(list(guesses), pl.Series(list(guesses.values()), dtype=pl.String))


def _guess_among(texts: list[str], counts: Counter[str]) -> list[str | None]:
    """Guess again for doubtful texts, choosing only among the languages found in their table.

    Each language's probability is weighted by the number of texts that seem to be in it.
    """
    names = [name for name in _identifier().nb_classes if counts[language_code(name) or ""]]
    ranks = (dict(_identifier().rank(text)) for text in texts)
    odds = [{name: rank[name] for name in names} for rank in ranks]
    likeliest = Counter(max(names, key=own.__getitem__) for own in odds)
    guesses = []
    for own in odds:
        weights = Counter[str]()
        for name in names:
            language = language_code(name) or name
            weights[language] += own[name] * (counts[language] + likeliest[name])
        ((best, weight),) = weights.most_common(1)
        guesses.append(best if weight > MIN_WEIGHTED_PROBABILITY * weights.total() else None)
    return guesses


def _guess(text: str) -> str | None:
    if not text.strip():
        return None
    language, probability = _identifier().classify(text)
    return language_code(language) if probability >= MIN_PROBABILITY else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Languages with three-letter codes mostly resemble others: English headlines pass for Pidgin.
    identifier.set_languages([code for code in identifier.nb_classes if len(code) == 2])
    return identifier
