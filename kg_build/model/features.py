"""The model's input: a sentence's word pieces, and what spaCy found out about its words.

The encoder is uncased and small, so each word also gets its shape, its part of speech, its place in
the parse and the label of the candidate name that it is in.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from spacy.strings import get_string_id
from spacy.tokens import Doc
from tokenizers import Tokenizer

from kg_build.mentions.spellings import capitalised

# A longer word is an address or a code, and its first pieces are enough.
MAX_PIECES_PER_WORD = 5
MAX_POSITIONS = 512
UNKNOWN_PIECE = 100

_TAGS = """$ '' , -LRB- -RRB- . : CC CD DT EX FW HYPH IN JJ JJR JJS MD NN NNP NNPS NNS PDT POS PRP
PRP$ RB RBR RBS RP TO UH VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB ``"""
_DEPENDENCIES = """ROOT acl acomp advcl advmod agent amod appos attr aux auxpass case cc ccomp
compound conj csubj dative dep det dobj expl mark neg nmod npadvmod nsubj nsubjpass nummod oprd
parataxis pcomp pobj poss prep prt punct quantmod relcl xcomp"""
_CANDIDATES = """PERSON ORG GPE LOC FAC NORP EVENT WORK_OF_ART LAW PRODUCT MISC DATE TIME MONEY
PERCENT CARDINAL ORDINAL QUANTITY LANGUAGE"""
PRONOUNS = frozenset(
    ["he", "him", "his", "she", "her", "it", "its", "they", "them", "their", "i", "my", "we", "our"]
)


def _numbered(names: str) -> dict[int, int]:
    """By the id in spaCy's string store. 0 is left for any other label."""
    return {get_string_id(name): number for number, name in enumerate(names.split(), 1)}


TAG_NUMBERS, DEPENDENCY_NUMBERS = _numbered(_TAGS), _numbered(_DEPENDENCIES)
CANDIDATE_NUMBERS = _numbered(_CANDIDATES)
SHAPE, TAG, DEPENDENCY, CANDIDATE = range(4)
# The number of values of each feature. A candidate's first word differs from its others.
FEATURE_SIZES = (
    48,
    len(TAG_NUMBERS) + 1,
    len(DEPENDENCY_NUMBERS) + 1,
    2 * len(CANDIDATE_NUMBERS) + 2,
)
# Training gives some sentences this candidate label, so that the model does not just copy spaCy.
HIDDEN_CANDIDATE = 1
_BEGINS = 3


class Sentence(NamedTuple):
    """Its words are spaCy's tokens, without white space."""

    tokens: np.ndarray
    """Each word's index in the Doc."""
    pieces: np.ndarray
    """The ids of the word pieces, without the special ones."""
    piece_counts: np.ndarray
    features: np.ndarray
    """[words, 4]"""
    parents: np.ndarray
    """Each word's parent in the parse, among the words. A root is its own."""
    is_pronoun: np.ndarray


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
