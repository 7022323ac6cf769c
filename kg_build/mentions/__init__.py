"""Named entity recognition."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.language import Language


def add_mention_steps(nlp: "Language", names: dict[str, str]) -> None:
    """Add the components that find names. `names` are the user's own, with their entity types.

    A parsed Doc's text may differ from the article's in case and line breaks, never in length.
    """
    from kg_build.mentions import components

    nlp.add_pipe(components.PARAGRAPHS, first=True)
    nlp.add_pipe(components.PLAIN_TEXT, first=True, config={"names": list(names)})
    nlp.add_pipe(components.NAMES)
    nlp.add_pipe(components.GIVEN_NAMES, config={"names": list(names.items())})
