"""Make `spellings.txt` from the English word probabilities of spacy-lookups-data (MIT licence).

python -m kg_build.mentions.derive_spellings PATH/TO/en_lexeme_prob.json.gz
"""

import gzip
import json
import math
import sys
from collections import defaultdict

from kg_build.mentions.spellings import FILE, LONGEST_ACRONYM

# Rarer words are mostly names and typos.
MIN_PROBABILITY = math.exp(-15.8)
# A lower threshold, for words that are hardly ever capitalised.
MIN_IF_LOWER_CASE = math.exp(-17)
# A word that is not listed counts as a name. So a word that is capitalised in this many tenths of
# its uses needs no line.
PLAINLY_A_NAME = 8

HEADER = """\
# How often a word is capitalised, in tenths, then the word as it is written when not capitalised.
# Derived by derive_spellings.py from spacy-lookups-data 1.0.5, (c) ExplosionAI GmbH, MIT licence.
"""


def spelling_lines(log_probabilities: dict[str, float]) -> list[str]:
    by_word: dict[str, dict[str, float]] = defaultdict(dict)
    for spelling, value in log_probabilities.items():
        if spelling.isascii() and spelling.isalpha():
            by_word[spelling.lower()][spelling] = math.exp(value)
    lines = []
    for word, spellings in sorted(by_word.items()):
        total = sum(spellings.values())
        usual = max(spellings, key=spellings.__getitem__)
        tenths = int(10 * (1 - spellings.get(word, 0) / total))
        if total < (MIN_PROBABILITY if tenths > 1 else MIN_IF_LOWER_CASE):
            continue
        if usual not in (word, word.title()):
            lines.append(f"9 {usual}")
        elif tenths < PLAINLY_A_NAME or len(word) <= LONGEST_ACRONYM:
            lines.append(f"{min(tenths, 9)} {word}")
    return lines


if __name__ == "__main__":
    with gzip.open(sys.argv[1], "rt", encoding="utf-8") as source:
        found = spelling_lines(json.load(source))
    FILE.write_text(HEADER + "\n".join(found) + "\n", encoding="utf-8")
