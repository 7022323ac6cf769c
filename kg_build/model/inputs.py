"""The model's input as arrays: a sentence's word pieces, and the features of its words.

`features` makes them from spaCy's sentences. This file imports only numpy, so the network runs on a
bare GPU node.
"""

from typing import NamedTuple

import numpy as np

MAX_POSITIONS = 512

# spaCy's labels, numbered from 1 in this order. 0 is left for any other label.
TAGS = """$ '' , -LRB- -RRB- . : CC CD DT EX FW HYPH IN JJ JJR JJS MD NN NNP NNPS NNS PDT POS PRP
PRP$ RB RBR RBS RP TO UH VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB ``"""
DEPENDENCIES = """ROOT acl acomp advcl advmod agent amod appos attr aux auxpass case cc ccomp
compound conj csubj dative dep det dobj expl mark neg nmod npadvmod nsubj nsubjpass nummod oprd
parataxis pcomp pobj poss prep prt punct quantmod relcl xcomp"""
CANDIDATES = """PERSON ORG GPE LOC FAC NORP EVENT WORK_OF_ART LAW PRODUCT MISC DATE TIME MONEY
PERCENT CARDINAL ORDINAL QUANTITY LANGUAGE"""

SHAPE, TAG, DEPENDENCY, CANDIDATE = range(4)
# The number of values of each feature. A candidate's first word differs from its others.
FEATURE_SIZES = (
    48,
    len(TAGS.split()) + 1,
    len(DEPENDENCIES.split()) + 1,
    2 * len(CANDIDATES.split()) + 2,
)
# Training gives some sentences this candidate label, so that the model does not just copy spaCy.
HIDDEN_CANDIDATE = 1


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
