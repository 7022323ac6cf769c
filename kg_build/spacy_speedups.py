"""A cache of token embeddings for spaCy's English pipelines. They give the same Docs with it.

Most tokens of an article have been seen before, yet spaCy embeds each of them again, once for the
parser and once for NER. `python -m benchmarks.spacy_speedups` measures what the cache saves.
"""

from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Token
from thinc.api import Model

# A token's embedding depends only on its spelling, its norm and whether a space follows.
KEY_ATTRIBUTES: list[int | str] = ["ORTH", "NORM", "SPACY"]
MOST_CACHED = 50_000


def cache_embeddings(nlp: Language) -> None:
    """Change `en_core_web_sm`, `md` or `lg` in place. It can then be neither trained nor saved."""
    components: dict[str, Any] = dict(nlp.pipeline)
    for name in ("tok2vec", "ner"):
        model = components[name].model
        embed = next(node for node in model.walk() if node.has_ref("embed")).get_ref("embed")
        model.replace_node(embed, _cached(embed))


def _cached(embed: Model) -> Model:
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
