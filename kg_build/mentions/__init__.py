"""Named entity recognition (NER): finding the mentions in an article.

spaCy's NER model does the first pass, and `components` puts our steps around it:

1. `preprocessing` and `truecasing` prepare the text.
2. `trim_spans`, `missed_spans` and `extend_spans` repair the model's spans.
3. For English, `kg_build.model` reads those candidates, and `predicted_names` replaces them with
   its names.
4. `rows` turns the spans into table rows for entity resolution, with their `attributes`.

The word lists are in `english`, `gazetteers` and `spellings`. Importing this package or those lists
does not import spaCy.
"""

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
