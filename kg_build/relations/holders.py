"""Who has the role that a noun names: by a title, an apposition or a verb such as "became"."""

from collections.abc import Iterator
from typing import NamedTuple

from spacy.tokens import Token

from kg_build.mentions.english import SUBJECTS
from kg_build.mentions.labels import GROUP, PERSON, PLACE
from kg_build.relations.assertion import HEDGES, has_ended, is_asserted, is_under_way
from kg_build.relations.clauses import is_passive, subjects_of
from kg_build.relations.geography import is_state
from kg_build.relations.names import CLASSIFIERS, DASHES, Name, Names
from kg_build.relations.vocabulary import (
    CHILDREN,
    KILLERS,
    OCCUPATIONS,
    PARENTS,
    SPOUSES,
    noun_word,
)
from newsdata.text import words

BEING = words("be become remain")
APPOINTING = words("name appoint elect make reelect promote swear confirm hire")
DISMISSING = words("sack fire dismiss oust")
SERVING = words("serve work act continue operate")
STARTING = APPOINTING | words("join take succeed replace start return")
LEAVING = DISMISSING | words("resign retire quit step stand")
MODIFIER_TAGS = ("NN", "JJ", "VBG", "VBN", "HYPH", "CD")
# Nouns for a person who is identified through another: "the brother of Quill".
UNNAMED_PEOPLE = (CHILDREN | KILLERS | PARENTS | SPOUSES) | words(
    "brother sister cousin uncle aunt nephew niece friend man woman kidnapper attacker gunman"
)
PLURAL = ("NNS", "NNPS")


class Holder(NamedTuple):
    name: Name
    former: bool = False


def holders(noun: Token, names: Names, strict: bool) -> list[Holder]:
    if name := titled(noun, names):
        # "League leaders Norvik" lead no organization.
        if noun.lower_ == "leaders" and not names.root(name).conjuncts:
            return []
        others = names.all_meant(names.root(name))[1:] if noun.tag_ in PLURAL else []
        return [Holder(one) for one in (name, *others)]
    # "Named Ada Quill chairman of"
    if (name := names.at(noun.i - 1)) and name.kind == PERSON and name.start:
        verb = names.doc[name.start - 1]
        if verb.pos_ == "VERB" and verb.lemma_ in APPOINTING:
            return [Holder(name)] if is_asserted(verb, strict=strict) else []
    # "Norway's province of Troms"
    if noun.lower_ in CLASSIFIERS[PLACE] and names.word(noun.i + 1) == "of":
        name = names.at(noun.i + 2)
        if (
            name
            and name.kind == PLACE
            and any(names.at(t.i) for t in names.doc[noun.left_edge.i : noun.i])
        ):
            return [Holder(name)]
    qualifies = noun.dep_ in ("compound", "amod", "nmod", "poss")
    if qualifies and names.word(noun.i + 1) not in (",", "and", "&", "of", "for", "at", "with"):
        return []
    if named := _apposed(noun, names):
        return [Holder(one) for one in named]
    first = _first_of_its_list(noun, names)
    if first == noun:
        return list(_predicated(noun, names, strict))
    if any(
        child.lower_ in ("or", "nor", "not", "but")
        for child in (*first.rights, *noun.head.rights, *noun.lefts)
    ):
        return []
    # "Quill, a lawyer, and the chairman of Norvik met" has two people.
    apart = names.word(noun.left_edge.i - 2) == "," and noun.left_edge.lower_ in ("the", "a")
    if first.dep_ != "attr" and (named := _apposed(first, names)) and not titled(first, names):
        return [] if apart else [Holder(one) for one in named]
    return list(_predicated(first, names, strict))


def has_left(name: Name, noun: Token, names: Names) -> bool:
    """As in "Quill, the chairman of Norvik, resigned": the sentence itself ends the role."""
    for subject in (names.root(name), noun):
        verb = subject.head
        details = {child.lower_ for child in verb.rights} | {c.dep_ for c in verb.rights}
        if subject.dep_ == "nsubjpass":
            leaves = verb.lemma_ in DISMISSING | {"replace", "kill", "murder", "assassinate"}
        elif subject.dep_ == "nsubj" and verb.lemma_ in ("step", "stand"):
            leaves = "down" in details
        else:
            leaves = subject.dep_ == "nsubj" and verb.lemma_ in ("resign", "retire", "quit", "die")
        # Whoever resigns "from" or "as" something may be giving up another role.
        other = verb.lemma_ != "die" and details & {"from", "as", "dobj", "at"}
        if leaves and not other and not is_under_way(verb) and is_asserted(verb):
            return True
    return False


def titled(noun: Token, names: Names) -> Name | None:
    """The name that directly follows a noun."""
    abbreviated = names.word(noun.i + 1) == "." and len(noun) <= 4 and noun.is_title
    name = names.after_titles(noun.i + 1 + abbreviated)
    if not name or name.kind == GROUP:
        return None
    root = names.root(name)
    # "Told the chairman Quill had left": two phrases that only happen to touch.
    if noun.dep_ in ("dobj", "pobj") and root.dep_ == "nsubj" and noun.left_edge.tag_ == "DT":
        return None
    # "Norvik chairman Quill's wife" still names the chairman; "the rival Norvik bid" does not.
    if name.kind != PERSON and root.dep_ in ("compound", "nmod") and root.head.i >= name.end:
        return None
    return name


def _first_of_its_list(noun: Token, names: Names) -> Token:
    """As in "Is a painter, founder and chairman of": each role belongs to whoever has the first."""
    while (
        noun.dep_ in ("conj", "appos")
        and noun.head.pos_ in ("NOUN", "PROPN")
        and not names.at(noun.head.i)
    ):
        noun = noun.head
    return noun


def _predicated(noun: Token, names: Names, strict: bool) -> Iterator[Holder]:
    link, verb = noun.dep_, noun.head
    if link == "pobj" and verb.lower_ == "as":
        link, verb = "as", verb.head
    lemma = verb.lemma_
    if link == "nsubj" and lemma == "be":
        heads = [child for child in verb.rights if child.dep_ == "attr" and names.at(child.i)]
        found = [name for head in heads for name in names.all_meant(head)]
    elif (
        (link == "attr" and lemma in BEING)
        or (link == "as" and lemma in SERVING | STARTING | LEAVING)
        or (link in ("oprd", "xcomp") and lemma in APPOINTING)
        or (link == "dobj" and lemma in APPOINTING and is_passive(verb))
    ):
        objects = [child for child in verb.rights if child.dep_ == "dobj"]
        if lemma in APPOINTING | DISMISSING and objects and not is_passive(verb):
            found = [name for head in objects for name in names.all_meant(head)]
        else:
            found = subjects_of(verb, names)
    else:
        return
    if found and is_asserted(verb, strict=strict):
        replaced = lemma in ("succeed", "replace") and is_passive(verb)
        ended = (lemma == "be" or lemma in SERVING) and has_ended(verb)
        yield from (Holder(name, replaced or ended or lemma in LEAVING) for name in found)


def _apposed(noun: Token, names: Names) -> list[Name]:
    """The names that a noun is set beside with a comma, on either side."""
    following = _name_after(noun, names)
    # "Reed met Lund, the chairman, Ada Quill, and others": the title goes with what follows.
    if following and following.kind == PERSON and names.root(following).dep_ == "appos":
        return names.all_meant(names.root(following)) if noun.tag_ in PLURAL else [following]
    if name := _name_before(noun, names):
        # "Quill, allegedly a member of"
        hedged = any(token.lower_ in HEDGES for token in noun.doc[name.end : noun.i])
        if hedged or _may_describe_another(noun, name, names):
            return []
        if noun.tag_ not in PLURAL or names.word(name.end + 1) == "one":
            return [name]
        together = [names.root(name), *names.root(name).conjuncts]
        return [one for token in together if (one := names.at(token.i))] if together[1:] else []
    if not following:
        return []
    root = names.root(following)
    closed = names.word(following.end) in (",", ".", ";", "") and (
        noun.dep_ in SUBJECTS or root.dep_ not in SUBJECTS
    )
    closed = closed and (noun.dep_ in SUBJECTS or (following.kind == PERSON and not _in_list(root)))
    if root.dep_ == "appos" or closed or (root.dep_ == "conj" and not _in_list(root)):
        return names.all_meant(root) if noun.tag_ in PLURAL else [following]
    # "A professor at Oslo University, Quill helped"
    opens = noun.left_edge.is_sent_start and noun.left_edge.tag_ == "DT" and noun.dep_ != "pobj"
    return [following] if opens and root.dep_ in SUBJECTS else []


def _may_describe_another(noun: Token, name: Name, names: Names) -> bool:
    """In "the killer of Quill, a member of Norvik", either of the two may be the member."""
    root = names.root(name)
    if root.dep_ not in ("pobj", "dobj") or not any(c.lower_ in ("a", "an") for c in noun.lefts):
        return False
    return any(token.lower_ in UNNAMED_PEOPLE for token in root.ancestors)


def _name_before(noun: Token, names: Names) -> Name | None:
    """As in "Ada Quill, 52, the chairman"."""
    parsed = names.at(noun.head.i) if noun.dep_ == "appos" else None
    # With nothing between them, this is "Is Quill the chairman?"
    if parsed and parsed.end == noun.left_edge.i:
        parsed = None
    start = _phrase_start(noun, names)
    if (names.word(start - 2), names.word(start - 1)) == ("one", "of"):
        start -= 2
    if names.word(start - 1) not in (",", "(", *DASHES):
        return parsed
    index = _before_party_tag(start - 2, names)
    if names.word(index).isdecimal() and names.word(index - 1) == ",":
        index -= 2
    name = names.at(index)
    if not name or (name.kind == PLACE and parsed):
        return parsed
    if noun.dep_ == "conj" and _in_list(noun):
        return None
    # "In Oslo, the chairman said": the comma ends an opening phrase.
    root = names.root(name)
    if noun.dep_ in SUBJECTS and (root.dep_ not in SUBJECTS or root.head != noun.head):
        return None
    return name


def _name_after(noun: Token, names: Names) -> Name | None:
    """As in "the chairman of Norvik, Ada Quill" and "Norvik's director, engineer Ada Quill"."""
    index = names.phrase_end(noun)
    if names.word(index) not in (",", ":", *DASHES) or index + 1 == len(names.doc):
        return None
    title = names.doc[index + 1]
    described = (
        title.dep_ == "compound" and noun_word(title) in OCCUPATIONS and not names.at(title.i)
    )
    skip = (described and noun.dep_ != "appos") or title.ent_type_ == "NORP"
    return names.after_titles(index + 1 + skip)


def _before_party_tag(index: int, names: Names) -> int:
    """Step back over the tag in "Sen. Ada Quill, D-Ohio, chair of"."""
    state = names.at(index)
    if state and (is_state(state) or state.text[:2] in ("D-", "R-")):
        for comma in range(state.start - 1, max(state.start - 4, 0), -1):
            tag = names.doc[comma + 1 : state.end].text
            if names.word(comma) == "," and tag[:2] in ("D-", "R-", "I-"):
                return comma - 1
    return index


def _in_list(token: Token) -> bool:
    return any(child.dep_ == "cc" for part in (token, *token.conjuncts) for child in part.rights)


def _phrase_start(noun: Token, names: Names) -> int:
    doc, index = noun.doc, noun.i
    tags = (*MODIFIER_TAGS, "POS", "DT", "PRP$", "RB")
    while index and not doc[index].is_sent_start:
        if not (names.at(index - 1) or doc[index - 1].tag_.startswith(tags)):
            break
        index -= 1
    return index
