"""From the recogniser's spans to the names of an article."""

from spacy.tokens import Doc, Span

from kg_build.mentions.cleaning import cleaned
from kg_build.mentions.companies import with_companies
from kg_build.mentions.growing import grown
from kg_build.mentions.junk import without_junk
from kg_build.mentions.labels import ontonotes_label
from kg_build.mentions.recovery import repeated, unmarked
from kg_build.mentions.shared_names import settle_shared_names
from kg_build.mentions.spans import Name


def find_names(doc: Doc) -> None:
    """Rewrite `doc.ents`. Dates, amounts and the like stay, unless a name overlaps them."""
    others = [span for span in doc.ents if not ontonotes_label(span.label_)]
    names = [Name(s.start, s.end, label) for s in doc.ents if (label := ontonotes_label(s.label_))]
    if doc.lang_ == "en":
        names = without_junk(doc, [part for name in names for part in cleaned(doc, name)])
        names = repeated(doc, names)
        names = with_companies(doc, grown(doc, sorted(names + unmarked(doc, names))))
        names = without_junk(doc, repeated(doc, without_junk(doc, names)))
    else:
        names = repeated(doc, [part for name in names for part in _without_marks(doc, name)])
    taken = {index for name in names for index in range(name.start, name.end)}
    others = [span for span in others if taken.isdisjoint(range(span.start, span.end))]
    doc.set_ents([Span(doc, *name) for name in names] + others)
    if doc.lang_ == "en":
        settle_shared_names(doc)


def _without_marks(doc: Doc, name: Name) -> list[Name]:
    """A name in any language, without the marks around it. Danish `svensk` is no name."""
    kept = [t.i for t in doc[name.start : name.end] if any(map(str.isalnum, t.text))]
    if not kept or doc[name.start : name.end].text.islower():
        return []
    return [Name(kept[0], kept[-1] + 1, name.label)]
