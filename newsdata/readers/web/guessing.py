"""The language of a feed or a page that states none."""

from functools import cache
from typing import Any

from newsdata.languages import language_code

# A headline alone seldom reaches this, and is often mistaken below it. Two sentences mostly do.
SURE = 0.9
CHARACTERS_READ = 1_000
TEXTS_READ_TOGETHER = 50


def guess_languages(texts: list[str]) -> list[str | None]:
    """Each text's own language where that is plain, or else that of those that are left."""
    openings = [text[:CHARACTERS_READ] for text in texts]
    own = [_guess(text) for text in openings]
    left = [text for text, language in zip(openings, own, strict=True) if not language]
    shared = _guess("\n".join(left[:TEXTS_READ_TOGETHER]))
    if not shared and len(found := set(filter(None, own))) == 1:
        (shared,) = found
    return [language or shared for language in own]


def _guess(text: str) -> str | None:
    if not text.strip():
        return None
    language, probability = _identifier().classify(text)
    return language_code(language) if probability >= SURE else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Those with three letters are mostly close kin of others: English headlines pass for Pidgin.
    identifier.set_languages([code for code in identifier.nb_classes if len(code) == 2])
    return identifier
