"""The spaCy component that runs the model. Importing this module registers it with spaCy."""

from collections.abc import Iterable, Iterator, Sequence
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from kg_build.mentions.labels import entity_type, is_given
from kg_build.mentions.predicted_names import set_names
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

    def __init__(self, encoder: str | None, device: str) -> None:
        from kg_build.model.predictor import load_predictor

        self.predictor = load_predictor(encoder, device)
        self.with_vectors = False
        """Whether predictions have `vectors`. Relations that are taught by examples need them."""

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 64) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            results = self.predictor([_request(doc) for doc in batch], self.with_vectors)
            for doc, predictions in zip(batch, results, strict=True):
                doc._.predictions = predictions
                set_names(doc, predictions)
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
    given = [Node(s.start, s.end, labels.TYPE_OF_LABEL[s.label_]) for s in names if is_given(s)]
    return Request(doc, sentences, tuple(given))


@Language.factory(
    NAME,
    default_config={"encoder": None, "device": "auto"},
    requires=["doc.ents", "token.dep", "token.tag"],
    assigns=["doc._.predictions", "doc.ents"],
)
def make_model(nlp: Language, name: str, encoder: str | None, device: str) -> ExtractionModel:
    """For English. `encoder` and `device` are as under [extraction] in newskg.toml."""
    return ExtractionModel(encoder, device)
