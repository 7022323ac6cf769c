"""RELATED_TO: a verb between two names that fits no typed relation."""

import re
from collections.abc import Iterator

from spacy.tokens import Token

from kg_build.mentions.labels import CONCEPT, GROUP, PERSON
from kg_build.relations.assertion import has_ended, is_under_way
from kg_build.relations.candidates import Candidate, Wording
from kg_build.relations.clauses import Link, asserted_links
from kg_build.relations.killings import KILLING, WOUNDING
from kg_build.relations.names import Names
from newsdata.ontology import OPEN_RELATION
from newsdata.text import phrases, words

# The precision of each shape, on model-labelled facts from BBC stories.
CONFIDENCE = {"open clause": 0.6, "open noun": 0.7, "open phrase": 0.8, "open verb": 0.75}

# Verbs that say nothing without the rest of their clause: "gave Norvik", "put Quill".
INCOMPLETE = words(
    """be have do say tell add give make put take get keep let see set send bring call find show
    leave turn hand offer consider describe want need ask think know believe expect help allow force
    include follow become remain come go look use hold move mean feel like provide cost earn lead
    deny claim rate regard label brand name declare prove place pull push throw drive run fire head
    enable prompt urge persuade convince award grant owe promise assure remind inform spare seek
    plan hope try eye target quote report cite knock chase decide tip vote identify portray predict
    acclaim combine hit face introduce choose transform undervalue marry"""
)
# Prepositions that bring in a party to the event, and not its time or place.
PARTIES = words("with against")
PHRASES = phrases(
    """lose to, talk to, speak to, apologise to, apologize to, appeal to, invest in, star in,
    compete in, withdraw from, pull out of, split from, vote for, campaign for, sell to,
    travel to, fly to, return to, move to, arrive in, die in, qualify for, bid for, take on,
    take over from, set up, knock out, pay tribute to, buy stake in, hold stake in, own stake in,
    have stake in, sell stake in, take stake in, hold talk with, have talk with, file suit against,
    make bid for, launch bid for, be nominate for, be arrest in, be link to, be name after,
    be list on, be ban from, be engage to, be engaged to"""
)
DEALINGS = words(
    """deal agreement contract talk partnership alliance lawsuit suit action complaint case charge
    meeting merger venture tie relation"""
)
DEALINGS_WITH = phrases("""
win over, victory over, defeat by, defeat to, bid for, offer for, stake in, share in, attack on,
visit to, trip to, support for, criticism of, loan from, investigation into, inquiry into, ban on,
letter to, role in, takeover of, purchase of, control of, order from, order for, nomination for,
apology to, donation to, sanction on, tariff on, appeal to, goal for, debut for,
investment in, link to, offer from, bid from, approach from, backing of, support of
""")
# An open relation takes "police say" on trust, which will not do for a crime.
CRIMES = (KILLING | WOUNDING) | words(
    "rape molest abuse assault harass grope kidnap abduct torture rob defraud bribe blackmail"
)
QUALIFIED = words("final open title bid deal talks case plan link move")
# Verbs whose past tense or participle is their lemma.
INVARIANT = re.compile(r"(beat|hit|cut|set|put|quit|shut|split|bid|hurt|cast|read|come|run)$")
_FURTHER_ARGUMENTS = ("ccomp", "xcomp", "oprd", "dative", "acomp")


def open_facts(names: Names) -> Iterator[Candidate]:
    for link in asserted_links(names):
        if not has_ended(link.verb):
            yield from _open_fact(link, names)


def _open_fact(link: Link, names: Names) -> Iterator[Candidate]:
    subject, phrase, target, verb, noun, direct = link
    parts = phrase.split()
    if GROUP in (subject.kind, target.kind) or not parts[0].isalpha() or verb.pos_ != "VERB":
        return
    if not direct or not _is_plain(link, names) or not _has_sure_parties(link, names):
        return
    if parts[0] in CRIMES and phrase != "beat":
        return
    if noun is not None and names.at(noun.i):
        return
    if phrase in PHRASES:
        rule = "open phrase"
    elif parts[0] == "be" or (parts[0] in INCOMPLETE and noun is None):
        return
    elif noun is not None and (parts[-1] == "'s" or " ".join(parts[-2:]) in DEALINGS_WITH):
        if not _is_whole_object(link, noun):
            return
        rule = "open noun"
    elif len(parts) == 1:
        if any(child.dep_ in _FURTHER_ARGUMENTS for child in verb.rights):
            return
        rule = "open verb"
    elif parts[-1] in PARTIES and (len(parts) == 2 or (noun is not None and parts[-2] in DEALINGS)):
        rule = "open phrase"
    else:
        return
    wording, predicate = link.wording(names), _readable(parts, verb, noun)
    yield Candidate(
        subject, OPEN_RELATION, target, CONFIDENCE[rule], wording, rule, predicate=predicate
    )


def _has_sure_parties(link: Link, names: Names) -> bool:
    """Of names in earlier sentences, only a person behind "he" or "she" is reliable enough."""
    first = names.sentence(link.verb.i).start
    if link.object.start < first or (link.subject.start < first and link.subject.kind != PERSON):
        return False
    # In "Quill won the prize and Reed the medal", Reed was not won.
    return not (link.phrase == "win" and link.object.kind == PERSON)


def _is_plain(link: Link, names: Names) -> bool:
    """Rules out the shapes that the parser gets wrong most often."""
    verb, target = link.verb, link.object
    # "Quill went through after beating Reed"
    sequel = verb.head.lower_ == "after" and verb.head.head.dep_ == "ROOT"
    has_subject = any(child.dep_.startswith("nsubj") for child in verb.children)
    if (
        verb.dep_ in ("amod", "compound", "nmod", "advcl", "pcomp")
        and not has_subject
        and not sequel
    ):
        return False
    helped = any(child.dep_ in ("aux", "auxpass", "agent") for child in verb.children)
    if (verb.tag_ == "VBN" and not helped and verb.dep_ not in ("ROOT", "conj")) or is_under_way(
        verb
    ):
        return False
    if link.phrase in ("star", "feature") and link.subject.kind != "Work":
        return False
    # "Wins Oslo final": the name only qualifies what was won.
    after = names.doc[target.end : target.end + 1]
    qualifies = any(t.lower_ in QUALIFIED or (t.tag_ == "NN" and not t.ent_type_) for t in after)
    if qualifies and target.start > verb.i:
        return False
    # A later "with" or "against", or an object after "and", belongs as often to another word.
    following = [child for child in verb.rights if child.dep_ != "punct"]
    if following and following[0].dep_ == "cc":
        return False
    first = next((child.lower_ for child in following if child.dep_ == "prep"), None)
    if link.noun is None and link.phrase.split()[-1] in PARTIES - {first}:
        return False
    # "Hauled back" does not mean "hauled".
    if any(c.dep_ == "advmod" and c.lower_ in ("back", "away", "off", "down") for c in verb.rights):
        return False
    # "Portrayed Quill as", "joined Quill in attacking", "owns Halden and Russia has said"
    first_word, second_word = names.word(target.end), names.word(target.end + 1)
    if first_word in ("as", "into") or (first_word == "in" and second_word.endswith("ing")):
        return False
    if names.root(target).dep_ == "conj" and any(t.pos_ in ("AUX", "VERB") for t in after):
        return False
    # A later item of a list must be one: not "faces pressure from Quill, Reed and Lund".
    root = names.root(target)
    while root.dep_ == "conj":
        if root.i - root.head.i > 10 or any(c.dep_ == "prep" for c in root.head.rights):
            return False
        root = root.head
    return True


def _is_whole_object(link: Link, noun: Token) -> bool:
    """Whether the verb and its noun say enough alone: not "gave Norvik's shares a lift"."""
    verb = link.verb
    if any(child.dep_ in _FURTHER_ARGUMENTS for child in verb.rights):
        return False
    if not link.phrase.endswith("'s"):
        return True
    # "Scored Norway's first goal" would mislead with "first" left out.
    more = any(child.dep_ in ("prep", "appos", "amod") for child in noun.children)
    return link.phrase.split()[0] not in INCOMPLETE and not more and link.object.kind != "Place"


def _readable(parts: list[str], verb: Token, noun: Token | None) -> str:
    """In a headline's present tense, so that "beat" and "has beaten" are one predicate."""
    if parts[0] == "be":
        return " ".join(["is", verb.lower_, *parts[2:]])
    if noun is not None:
        parts = [*parts[:-2], noun.lower_, parts[-1].replace("'s", "of")]
    # A past tense that the lemmatizer does not know is better left as written.
    unknown = (
        verb.tag_ in ("VBD", "VBN") and verb.lower_ == parts[0] and not INVARIANT.search(parts[0])
    )
    return " ".join([parts[0] if unknown else _third_person(parts[0]), *parts[1:]])


def _third_person(lemma: str) -> str:
    if lemma == "have":
        return "has"
    if lemma.endswith(("s", "sh", "ch", "x", "z", "o")):
        return lemma + "es"
    if lemma.endswith("y") and lemma[-2:-1] not in "aeiou":
        return lemma[:-1] + "ies"
    return lemma + "s"


# Universal Dependencies, and the German treebank's labels.
_SUBJECT, _OBJECT = ("nsubj", "sb"), ("obj", "dobj", "oa")
_HARMLESS = (*_SUBJECT, *_OBJECT, "punct", "obl", "obl:mod", "obl:tmod", "nmod:tmod", "aux:asp")


def plain_statements(names: Names) -> Iterator[Candidate]:
    """For other languages: main clauses of name, verb and name, with the verb as written."""
    for sentence in names.sentences_to_read():
        yield from _plain_statement(sentence.root, names)


def _plain_statement(root: Token, names: Names) -> Iterator[Candidate]:
    """Only the barest clause counts.

    Without a language's words for denial and doubt, any auxiliary, adverb or further clause
    could be one of them, and so rules the sentence out.
    """
    if root.pos_ != "VERB" or any(mark in root.sent.text for mark in '?？¿:"“«»„'):
        return
    form = root.morph.to_dict()
    if (
        form.get("Mood", "Ind") != "Ind"
        or form.get("Tense") == "Fut"
        or form.get("VerbForm", "Fin") != "Fin"
    ):
        return
    children = [child for child in root.children if not child.is_space]
    if any(child.dep_ not in _HARMLESS for child in children):
        return
    subject = next((names.at(c.i) for c in children if c.dep_ in _SUBJECT), None)
    target = next((names.at(c.i) for c in children if c.dep_ in _OBJECT), None)
    # The recognisers of these languages put adjectives and stray nouns among the untyped.
    if (
        subject
        and target
        and not names.at(root.i)
        and not {subject.kind, target.kind} & {GROUP, CONCEPT}
    ):
        wording, rule = Wording(names.span(subject), names.span(target), root), "open clause"
        yield Candidate(
            subject, OPEN_RELATION, target, CONFIDENCE[rule], wording, rule, predicate=root.lower_
        )
