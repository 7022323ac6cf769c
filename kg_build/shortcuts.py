"""Making spaCy's English pipelines do each piece of work once. They give the same Docs.

Most tokens of an article have been seen before, yet spaCy embeds each of them twice, tries 179
patterns on it, and looks for its lemma in a list of up to 55,000 words.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
from spacy.language import Language
from spacy.matcher import Matcher
from spacy.tokens import Doc, Span, Token
from thinc.api import Model

T = TypeVar("T")
Match = tuple[int, int, int, int]

MOST_REMEMBERED = 50_000


def add_shortcuts(nlp: Language) -> None:
    """Change `en_core_web_sm`, `md` or `lg` in place. It can then be neither trained nor saved."""
    components: dict[str, Any] = dict(nlp.pipeline)
    for name in ("tok2vec", "ner"):
        model = components[name].model
        embed = next(node for node in model.walk() if node.has_ref("embed")).get_ref("embed")
        model.replace_node(embed, _remembering(embed))
    ruler = components["attribute_ruler"]
    ruler.match = _Matches(nlp, ruler.patterns)
    index = components["lemmatizer"].lookups.get_table("lemma_index")
    for part_of_speech, words in index.items():
        index[part_of_speech] = frozenset(words)


class _Memory(Generic[T]):
    """A value for each token, worked out once for all that agree in some attributes."""

    def __init__(self, attributes: list[Any], work_out: Callable[[list[Token]], list[T]]) -> None:
        self._attributes, self._work_out = attributes, work_out
        self._values: dict[tuple[int, ...], T] = {}

    def __call__(self, docs: list[Doc]) -> list[list[T]]:
        values = self._values
        if len(values) > MOST_REMEMBERED:
            values.clear()
        keys = [list(map(tuple, doc.to_array(self._attributes).tolist())) for doc in docs]
        new = {
            key: doc[index]
            for doc, its_keys in zip(docs, keys, strict=True)
            for index, key in enumerate(its_keys)
            if key not in values
        }
        if new:
            values.update(zip(new, self._work_out(list(new.values())), strict=True))
        return [[values[key] for key in its_keys] for its_keys in keys]


def _remembering(embed: Model) -> Model:
    """An embedding layer sees a token alone: its spelling, its norm and the space after it."""
    width = embed.get_dim("nO")

    def work_out(tokens: list[Token]) -> list[np.ndarray]:
        spaces = [bool(token.whitespace_) for token in tokens]
        alone = Doc(tokens[0].vocab, [token.text for token in tokens], spaces)
        for copy, token in zip(alone, tokens, strict=True):
            copy.norm_ = token.norm_
        return list(embed.predict([alone])[0])

    memory = _Memory(["ORTH", "NORM", "SPACY"], work_out)

    def forward(_: Model, docs: list[Doc], is_train: bool) -> tuple[list[np.ndarray], None]:
        return [np.array(rows, np.float32).reshape(-1, width) for rows in memory(docs)], None

    return Model("remembered_embed", forward, dims={"nO": width})


class _Matches:
    """As `AttributeRuler.match`: the number of each rule that applies, its hash, and where."""

    def __init__(self, nlp: Language, rules: list[dict[str, Any]]) -> None:
        self._strings = nlp.vocab.strings
        self._by_token, self._by_context = Matcher(nlp.vocab), Matcher(nlp.vocab)
        for number, rule in enumerate(rules):
            alone = all(
                len(pattern) == 1 and set(pattern[0]) <= {"LOWER", "IS_SPACE", "TAG", "DEP"}
                for pattern in rule["patterns"]
            )
            (self._by_token if alone else self._by_context).add(str(number), rule["patterns"])
        self._memory = _Memory(["LOWER", "TAG", "DEP"], self._of_tokens)

    def __call__(self, doc: Doc) -> list[Match]:
        each = enumerate(self._memory([doc])[0])
        found = [(number, name, i, i + 1) for i, rules in each for number, name, _, _ in rules]
        return sorted(found + self._find(self._by_context, doc))

    def _of_tokens(self, tokens: list[Token]) -> list[list[Match]]:
        return [self._find(self._by_token, token.doc[token.i : token.i + 1]) for token in tokens]

    def _find(self, matcher: Matcher, tokens: Doc | Span) -> list[Match]:
        found = matcher(tokens, allow_missing=True)
        return [(int(self._strings[name]), name, start, end) for name, start, end in found]
