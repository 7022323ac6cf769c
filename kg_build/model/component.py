"""The spaCy component that runs the model. Importing this module registers it with spaCy."""

from collections.abc import Iterable, Iterator, Sequence
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from kg_build.mentions.gazetteers import known_place
from kg_build.mentions.labels import GIVEN, entity_type
from kg_build.mentions.preprocessing import LONGEST_SENTENCE
from kg_build.model import labels
from kg_build.model.predictions import Node, Prediction, Request

NAME = "newskg_model"

# They are kept beside the Doc and not in its `user_data`, so that it can still be serialized.
_PREDICTIONS: WeakKeyDictionary[Doc, Sequence[Prediction]] = WeakKeyDictionary()
Doc.set_extension(
    "predictions",
    getter=lambda doc: _PREDICTIONS.get(doc, ()),
    setter=_PREDICTIONS.__setitem__,
    force=True,
)


class ExtractionModel:
    """Sets `doc._.predictions`, and replaces the candidate names in `doc.ents` with the model's."""

    def __init__(self, encoder: str | None, device: str, pair_vectors: bool) -> None:
        from kg_build.model.predictor import load_predictor

        self._predictor = load_predictor(encoder, device)
        self._pair_vectors = pair_vectors

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 64) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            results = self._predictor([_request(doc) for doc in batch], self._pair_vectors)
            for doc, predictions in zip(batch, results, strict=True):
                doc._.predictions = predictions
                _set_names(doc, predictions)
                yield doc


def _request(doc: Doc) -> Request:
    names = [span for span in doc.ents if entity_type(span.label_)]
    named = {span.start for span in names}
    # A longer "sentence" is a table or a list, and its parse means nothing.
    sentences = [
        (sentence.start, sentence.end)
        for sentence in doc.sents
        if len(sentence) <= LONGEST_SENTENCE
        and not named.isdisjoint(range(sentence.start, sentence.end))
    ]
    given = [Node(s.start, s.end, labels.TYPE_OF_LABEL[s.label_]) for s in names if _is_given(s)]
    return Request(doc, sentences, tuple(given))


def _is_given(span: Span) -> bool:
    """Whether the user or the publisher marked a name."""
    return span.id_ == GIVEN or bool(span.kb_id_)


def _set_names(doc: Doc, predictions: list[Prediction]) -> None:
    """Sentences that the model did not read keep their names. Dates and amounts stay too."""
    candidates = {(span.start, span.end): span for span in doc.ents}
    names = [
        _as_span(doc, node, candidates.get(node[:2]))
        for prediction in predictions
        for node in prediction.spans
        if node.type in labels.NAMES
    ]
    read = {index for one in predictions for index in range(one.start, one.end)}
    taken = {index for span in names for index in range(span.start, span.end)}
    kept = [
        span
        for span in candidates.values()
        if taken.isdisjoint(range(span.start, span.end))
        and not (span.start in read and entity_type(span.label_))
    ]
    doc.set_ents(names + kept)


def _as_span(doc: Doc, node: Node, candidate: Span | None) -> Span:
    # A team that goes by a place's name keeps a place's label. Entity resolution separates the two.
    is_place = node.type == "team" and known_place(doc[node.start : node.end].text)
    label = "GPE" if is_place else labels.LABEL_OF_TYPE[node.type]
    if candidate and (_is_given(candidate) or entity_type(candidate.label_) == entity_type(label)):
        return candidate
    return Span(doc, node.start, node.end, label)


@Language.factory(
    NAME,
    default_config={"encoder": None, "device": "auto", "pair_vectors": False},
    requires=["doc.ents", "token.dep", "token.tag"],
    assigns=["doc._.predictions", "doc.ents"],
)
def make_model(
    nlp: Language, name: str, encoder: str | None, device: str, pair_vectors: bool
) -> ExtractionModel:
    """For English. `encoder` and `device` are as under [extraction] in newskg.toml."""
    return ExtractionModel(encoder, device, pair_vectors)
