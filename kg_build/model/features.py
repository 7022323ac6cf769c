"""Makes the model's input: a sentence's word pieces, and what spaCy found out about its words.

The encoder is uncased and small, so each word also gets its shape, its part of speech, its place in
the parse and the label of the candidate name that it is in.
"""

from functools import lru_cache

import numpy as np
from spacy.strings import get_string_id
from spacy.tokens import Doc
from tokenizers import Tokenizer

from kg_build.mentions.spellings import capitalised
from kg_build.model.inputs import CANDIDATES, DEPENDENCIES, TAGS, Sentence

# A longer word is an address or a code, and its first pieces are enough.
MAX_PIECES_PER_WORD = 5
UNKNOWN_PIECE = 100

PRONOUNS = frozenset(
    ["he", "him", "his", "she", "her", "it", "its", "they", "them", "their", "i", "my", "we", "our"]
)


def _numbered(names: str) -> dict[int, int]:
    """By the id in spaCy's string store."""
    return {get_string_id(name): number for number, name in enumerate(names.split(), 1)}


TAG_NUMBERS, DEPENDENCY_NUMBERS = _numbered(TAGS), _numbered(DEPENDENCIES)
CANDIDATE_NUMBERS = _numbered(CANDIDATES)
_BEGINS = 3


class Featurizer:
    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_padding()
        self._tokenizer = tokenizer
        self._word = lru_cache(1 << 16)(self._read_word)

    def __call__(self, doc: Doc, ranges: list[tuple[int, int]]) -> list[Sentence]:
        """A Sentence for each range of tokens. Each must hold a word."""
        names: list[int | str] = ["ORTH", "SPACY", "TAG", "DEP", "ENT_TYPE", "ENT_IOB"]
        rows = doc.to_array(names).tolist()
        is_word = doc.to_array("IS_SPACE") == 0
        heads = np.arange(len(doc)) + doc.to_array("HEAD").view(np.int64)
        sentences = []
        for start, end in ranges:
            tokens = start + np.flatnonzero(is_word[start:end])
            pieces, counts, features, pronouns = [], [], [], []
            for index in tokens.tolist():
                orth, spaced, tag, dependency, label, iob = rows[index]
                ids, shape, is_pronoun = self._word(doc.vocab.strings[orth])
                candidate = CANDIDATE_NUMBERS.get(label, 0)
                pieces += ids
                counts.append(len(ids))
                pronouns.append(is_pronoun)
                features.append(
                    (
                        2 * shape + spaced,
                        TAG_NUMBERS.get(tag, 0),
                        DEPENDENCY_NUMBERS.get(dependency, 0),
                        candidate and 2 * candidate + (iob != _BEGINS),
                    )
                )
            words = np.arange(len(tokens))
            parents = np.searchsorted(tokens, heads[tokens]).clip(max=words[-1])
            parents = np.where(tokens[parents] == heads[tokens], parents, words)
            arrays = map(np.array, (pieces, counts, features, parents, pronouns))
            sentences.append(Sentence(tokens, *arrays))
        return sentences

    def _read_word(self, text: str) -> tuple[list[int], int, bool]:
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids[:MAX_PIECES_PER_WORD]
        usual_case = (capitalised(text) > 1) + (capitalised(text) > 6)
        is_pronoun = text.lower() in PRONOUNS and (len(text) == 1 or not text.isupper())
        return ids or [UNKNOWN_PIECE], 3 * _shape(text) + usual_case, is_pronoun


def _shape(text: str) -> int:
    has_digit = any(map(str.isdigit, text))
    if text.lower() == text.upper():
        return int(has_digit)
    if has_digit:
        return 2
    if text.islower():
        return 3
    if text.isupper():
        return 4 if len(text) < 5 else 5
    return 6 if text.istitle() else 7
