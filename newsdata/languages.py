"""One code for each language, however a file spells it."""

import re

# The languages that spaCy has trained pipelines for: ISO 639-1, then other codes and the name.
SPELLINGS = """
    ca cat catalan, da dan danish, de deu ger german, el ell gre greek, en eng english,
    es spa spanish, fi fin finnish, fr fra fre french, hr hrv croatian, it ita italian,
    ja jpn japanese, ko kor korean, lt lit lithuanian, mk mkd mac macedonian,
    nb no nor nob norwegian, nl nld dut dutch, pl pol polish, pt por portuguese,
    ro ron rum romanian, ru rus russian, sl slv slovenian, sv swe swedish, uk ukr ukrainian,
    zh zho chi chinese
"""
CODES = {name: names.split()[0] for names in SPELLINGS.split(",") for name in names.split()}


def language_code(spelling: str) -> str | None:
    """`en` for `en-GB`, `EN`, `eng` or `English`. None for what is not a language's code."""
    name = re.split(r"[-_ ]", spelling.strip().lower())[0]
    return CODES.get(name) or (name if re.fullmatch("[a-z]{2,3}", name) else None)
