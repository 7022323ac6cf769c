"""Two changes that make spaCy's English pipelines faster. They give the same Docs with them.

`python -m benchmarks.spacy_speedups` measures what they save.
"""

from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Token
from thinc.api import Model, NumpyOps

# A token's embedding depends only on its spelling, its norm and whether a space follows.
KEY_ATTRIBUTES: list[int | str] = ["ORTH", "NORM", "SPACY"]
MOST_CACHED = 50_000


def speed_up(nlp: Language) -> None:
    """Change `en_core_web_sm`, `md` or `lg` in place. It can then be neither trained nor saved."""
    components: dict[str, Any] = dict(nlp.pipeline)
    for name in ("tok2vec", "ner"):
        model = components[name].model
        tok2vec = next(node for node in model.walk() if node.has_ref("embed"))
        embed, encode = tok2vec.get_ref("embed"), tok2vec.get_ref("encode")
        model.replace_node(embed, _cached(embed))
        model.replace_node(encode, _with_numpy(encode))


def _with_numpy(encode: Model) -> Model:
    """numpy multiplies matrices up to three times as fast as the BLIS that comes with thinc.

    Its rounding depends on a row's place in the matrix. So each Doc is encoded alone, and its
    result does not depend on its batch.
    """
    for node in encode.walk():
        if type(node.ops) is NumpyOps:
            node.ops = NumpyOps(use_blis=False)

    def forward(_: Model, docs: list[np.ndarray], is_train: bool) -> tuple[list[np.ndarray], None]:
        return [encode.predict([rows])[0] if len(rows) else rows for rows in docs], None

    return Model("encode_with_numpy", forward, dims={"nO": encode.get_dim("nO")})


def _cached(embed: Model) -> Model:
    """Most tokens have been seen before, yet spaCy embeds each again for the parser and for NER."""
    width = embed.get_dim("nO")
    cache: dict[tuple[int, ...], np.ndarray] = {}

    def forward(_: Model, docs: list[Doc], is_train: bool) -> tuple[list[np.ndarray], None]:
        if len(cache) > MOST_CACHED:
            cache.clear()
        keys = [list(map(tuple, doc.to_array(KEY_ATTRIBUTES).tolist())) for doc in docs]
        new = {
            key: doc[index]
            for doc, doc_keys in zip(docs, keys, strict=True)
            for index, key in enumerate(doc_keys)
            if key not in cache
        }
        if new:
            cache.update(zip(new, embed.predict([_doc_of(list(new.values()))])[0], strict=True))
        vectors = ([cache[key] for key in doc_keys] for doc_keys in keys)
        return [np.array(rows, np.float32).reshape(-1, width) for rows in vectors], None

    return Model("cached_embed", forward, dims={"nO": width})


def _doc_of(tokens: list[Token]) -> Doc:
    """A Doc of copies of the tokens, which may come from different Docs."""
    spaces = [bool(token.whitespace_) for token in tokens]
    doc = Doc(tokens[0].vocab, [token.text for token in tokens], spaces)
    for copy, token in zip(doc, tokens, strict=True):
        copy.norm_ = token.norm_
    return doc
