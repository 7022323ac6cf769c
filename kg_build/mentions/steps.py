"""Putting our components into a spaCy pipeline, and handing them an article."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

# The key in `Doc.user_data` of the publisher's annotations.
ANNOTATIONS = "newskg_annotations"
# The `Span.id_` of a name whose type the user or the publisher gave.
GIVEN = "given"
# The `Span.id_` of a name that two things in the article share, once we have chosen between them.
SETTLED = "settled"


def add_mention_steps(nlp: "Language", names: dict[str, str]) -> None:
    """Add the components that find names. `names` are the user's own, with their entity types.

    A parsed Doc's text may differ from the article's in case and line breaks, never in length.
    """
    from kg_build.mentions import components

    nlp.add_pipe(components.PARAGRAPHS, first=True)
    nlp.add_pipe(components.PLAIN_TEXT, first=True, config={"names": list(names)})
    nlp.add_pipe(components.NAMES)
    nlp.add_pipe(components.GIVEN_NAMES, config={"names": list(names.items())})


def make_doc(nlp: "Language", text: str, annotations: list[dict[str, Any]]) -> "Doc":
    """A Doc to pass to `nlp`, with the publisher's annotations: start, end, qid, label, type."""
    doc = nlp.make_doc(text)
    if annotations:
        doc.user_data[ANNOTATIONS] = annotations
    return doc
