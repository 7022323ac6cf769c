"""Our spaCy components. Importing this module registers them for `nlp.add_pipe`."""

from collections.abc import Callable

from spacy.language import Language
from spacy.tokens import Doc

from kg_build.mentions.finding import find_names
from kg_build.mentions.given import GivenNames
from kg_build.mentions.headlines import ListedNames, recased
from kg_build.mentions.layout import unwrapped
from kg_build.mentions.sentences import mark_sentences

PLAIN_TEXT = "newskg_plain_text"
PARAGRAPHS = "newskg_paragraphs"
NAMES = "newskg_names"
GIVEN_NAMES = "newskg_given_names"

_ENTITIES = ["doc.ents", "token.ent_iob", "token.ent_type"]


@Language.factory(PLAIN_TEXT, default_config={"names": []}, retokenizes=True)
def make_plain_text(nlp: Language, name: str, names: list[str]) -> Callable[[Doc], Doc]:
    """Give the pipeline text like its training text: unwrapped, with headlines in sentence case.

    It goes first, since it makes a new Doc. Every character keeps its offset, and
    `names` keep their spelling.
    """
    listed = ListedNames(names)

    def plain_text(doc: Doc) -> Doc:
        written = doc.text
        text = unwrapped(written)
        if doc.lang_ == "en":
            text = recased(text, listed)
        if text == written:
            return doc
        plain = nlp.make_doc(text)
        plain.user_data = doc.user_data
        # `nlp.pipe(as_tuples=True)` keeps the caller's context here.
        plain._context = doc._context
        return plain

    return plain_text


@Language.component(PARAGRAPHS, assigns=["token.is_sent_start"])
def paragraphs(doc: Doc) -> Doc:
    """Start sentences at line breaks, and never without punctuation. It goes before the parser."""
    mark_sentences(doc)
    return doc


@Language.component(NAMES, requires=["doc.ents", "token.tag"], assigns=_ENTITIES)
def names(doc: Doc) -> Doc:
    """Mend the names that the entity recogniser found, and add those that it missed."""
    find_names(doc)
    return doc


@Language.factory(
    GIVEN_NAMES, default_config={"names": []}, assigns=[*_ENTITIES, "token.ent_kb_id"]
)
def make_given_names(nlp: Language, name: str, names: list[tuple[str, str]]) -> GivenNames:
    """Mark the user's names and the publisher's annotations, over whatever else was found."""
    return GivenNames(nlp, dict(names))
