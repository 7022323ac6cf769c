"""Whether the `'s` after an English name is part of it: McDonald's, but not Quill's."""

from spacy.tokens import Span, Token

from kg_build.mentions import english
from kg_build.mentions.places import known_place
from kg_build.mentions.spans import word
from newsdata.word_sets import phrases, words

# These need no evidence. Names that are as often a person's, such as Christie's, do.
WELL_KNOWN = phrases(
    """McDonald, Sainsbury, Lloyd, Moody, Standard & Poor, Macy, Sotheby, Kellogg, Domino, Nando,
    Arby, Applebee, Bloomingdale"""
)
# Not "of", "than" or "like": "a friend of Quill's" and "bigger than Quill's" are possessives.
BEFORE_A_FIRM = words("at by for from with against")


def has_own_s(span: Span) -> bool:
    """Whether the name is followed by an `'s` that neither possesses anything nor is a verb."""
    doc = span.doc
    if doc[span.end : span.end + 1].text not in english.POSSESSIVE_S or known_place(span.text):
        return False
    before = doc[span.start - 1].lower_ if span.start else ""
    if before in english.ROLES:
        return False
    if span.text in WELL_KNOWN and not _is_a_surname(span):
        return True
    following = doc[span.end + 1] if span.end + 1 < len(doc) else None
    if following is not None and not _ends_phrase(following):
        return _is_verb(following) and before != "of" and not _follows_a_possessive(span)
    if before in english.BEFORE_ORGANIZATION or before in BEFORE_A_FIRM | {"chain", "grocer"}:
        return before not in ("with", "against") or not _follows_a_possessive(span)
    if following is None:
        return False
    # "Quill's of London", and "Quill's, the grocer, said".
    opens = span[0].is_sent_start and following.text == ","
    return opens or following.lower_ == "of"


def _is_a_surname(span: Span) -> bool:
    """Whether the article has someone of this name, with a first name or a title."""
    return any(
        token.text == span.text
        and token.i
        and token.nbor(-1).is_title
        and (token.nbor(-1).ent_type_ == "PERSON" or word(token.nbor(-1)) in english.OFFICES)
        for token in span.doc
    )


def _ends_phrase(token: Token) -> bool:
    """Whether no possessed noun can follow from this word on."""
    if token.is_space or token.text in (",", ".", ";", ":", ")", "!", "?"):
        return True
    if token.text == "and":  # "Quill's and Reed's plans"
        return not any(t.text in english.POSSESSIVE_S for t in token.doc[token.i : token.i + 4])
    # An adverb may begin the possessed phrase: "Quill's hotly disputed plan".
    last = token.pos_ == "ADV" and token.doc[token.i + 1 : token.i + 2].text in (".", ",", "")
    return bool(token.whitespace_ and token.tag_ in ("IN", "TO")) or last


def _is_verb(token: Token) -> bool:
    """Whether it is surely a main verb. Taggers take "Quill's plans" and "Quill's will" for one."""
    if token.lower_ in ("is", "was", "has", "had", "said", "says"):
        return True
    after = token.doc[token.i + 1 : token.i + 2]
    if token.tag_ == "MD":
        return any(t.tag_ in ("VB", "RB") for t in after)
    return token.tag_ == "VBD" and token.dep_ in ("ROOT", "ccomp") and token.lower_ != "got"


def _follows_a_possessive(span: Span) -> bool:
    """In "Reed's plan failed, but Quill's won", the noun is left out."""
    earlier = span.doc[span.sent.start : span.start]
    return any(t.tag_ in ("POS", "PRP$") and t.nbor().tag_[:2] in ("NN", "JJ") for t in earlier)
