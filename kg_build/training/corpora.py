"""The three sources of training sentences, each read into passages of `Labelled` sentences."""

import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from hashlib import blake2b
from itertools import groupby, permutations
from pathlib import Path
from typing import Any

from kg_build.mentions.gazetteers import place_of_demonym
from kg_build.model import labels
from kg_build.model.features import PRONOUNS
from kg_build.training.examples import Labelled, all_pairs
from kg_build.training.markup import Mark, MarkedSentence, numbered_lines, read_line
from kg_build.training.targets import AFFILIATED, TARGET
from newsdata.errors import NewskgError

# One in this many of our own passages is kept out of training, for calibration and thresholds.
HELD_OUT = 25
STATED = ("asserted", "ended")
Passage = list[Labelled]


def own_passages(path: Path) -> Iterator[Passage]:
    """The passages of one file of model-written sentences."""
    for has_text, lines in groupby(numbered_lines(path), lambda line: bool(line[1])):
        passage = []
        for number, line in lines if has_text else ():
            try:
                passage.append(_from_markup(read_line(line)))
            except ValueError as error:
                raise NewskgError(f"{path}, line {number}: {error}") from None
        if passage:
            yield passage


def is_held_out(passage: Passage) -> bool:
    return int.from_bytes(blake2b(passage[0].text.encode(), digest_size=4).digest()) % HELD_OUT == 0


def _from_markup(sentence: MarkedSentence) -> Labelled:
    marks: dict[Mark, tuple[str, ...]]
    marks = {mark: (mark.type,) for mark in sentence.marks if mark.type in labels.SPAN_TYPES}
    complete = (*labels.PARTIES, *labels.POSTS, "detail")
    one = Labelled(sentence.text, marks, complete, known=tuple(labels.LINKS))
    for relation, subject, target, status, attributes in sentence.facts:
        stated = [(subject, relation, target)]
        stated += [(target, relation, subject)] if relation == "SPOUSE_OF" else []
        posts = [mark for name, mark in attributes if name == "role"]
        stated += [(subject, "HOLDS", post) for post in posts]
        one.links |= {*stated, *all_pairs(posts, ["of"], [target])}
        for link in stated:
            # Someone with a former post and a present one at an organization is still there.
            if one.statuses.get(link) != ("asserted",):
                one.statuses[link] = (status,)
        for name, mark in attributes:
            if name == "of":
                one.links.add((target, "of", mark))
            elif name != "role":
                link_name = "stake" if name == "share" else name
                one.links |= all_pairs([mark], [link_name], [subject, target, *posts])
    for kind, word, status, arguments in sentence.events:
        trigger = word._replace(type=kind)
        marks[trigger] = ()
        one.statuses[trigger, kind, trigger] = (status,)
        one.links |= {(trigger, name, mark) for name, mark in arguments}

    same = {mark: {mark} for mark in marks}
    for first, second in sentence.same:
        joined = same[first] | same[second]
        same |= dict.fromkeys(joined, joined)
    # A link is labelled once. It is no error to find it for another span of the same entity.
    for source, name, target in one.links:
        one.unknown |= all_pairs(same[source], [name], same[target])
    one.links |= {(a, "same", b) for group in same.values() for a, b in permutations(group, 2)}
    return one


# Each KnowledgeNet property: our target, and the types of its subject and object there.
KNOWLEDGENET = {
    "EMPLOYEE_OR_MEMBER_OF": (AFFILIATED, "per", "org"),
    "POLITICAL_AFFILIATION": (AFFILIATED, "per", "org"),
    "CEO": ("LEADS", "org", "per"),
    "FOUNDED_BY": ("FOUNDED", "org", "per"),
    "SUBSIDIARY_OF": ("SUBSIDIARY_OF", "org", "org"),
    "HEADQUARTERS": ("BASED_IN", "org", "loc"),
    "PLACE_OF_RESIDENCE": ("LIVES_IN", "per", "loc"),
    "PLACE_OF_BIRTH": ("BORN_IN", "per", "loc"),
    "NATIONALITY": ("CITIZEN_OF", "per", "loc"),
    "EDUCATED_AT": ("EDUCATED_AT", "per", "org"),
    "SPOUSE": ("SPOUSE_OF", "per", "per"),
    "CHILD_OF": ("CHILD_OF", "per", "per"),
}
BACKWARDS = ("CEO", "FOUNDED_BY")
# These are narrower than our relations, so a missing label proves nothing.
NARROWER = ("CEO", "POLITICAL_AFFILIATION")
OTHER_PRONOUNS = ("who", "whom", "whose", "which", "that", "where", "me", "us", "you", "your")


def knowledgenet_passages(path: Path) -> Iterator[Passage]:
    """One fold. A sentence is labelled only for some properties, and its other names not at all."""
    for line in map(json.loads, path.read_text("utf-8").splitlines()):
        annotated = [name for name in line["annotated_properties"] if name in KNOWLEDGENET]
        known = tuple(KNOWLEDGENET[name][0] for name in annotated if name not in NARROWER)
        one = Labelled(line["text"].replace("\n", " "), {}, (), known)
        marks: dict[tuple[int, int], Mark] = {}
        for fact in line["facts"]:
            sides = fact["subject"], fact["object"]
            skipped = any(s["text"].lower() in OTHER_PRONOUNS or "self" in s["text"] for s in sides)
            if fact["property"] not in KNOWLEDGENET or skipped or not fact["offsets_ok"]:
                continue
            name, *types = KNOWLEDGENET[fact["property"]]
            ends = [
                marks.setdefault(
                    (side["start"], side["end"]),
                    Mark(side["start"], side["end"], _refined(kind, side["text"])),
                )
                for side, kind in zip(sides, types, strict=True)
            ]
            source, target = reversed(ends) if fact["property"] in BACKWARDS else ends
            one.links.add((source, name, target))
            for relation in labels.AFFILIATIONS if name == AFFILIATED else [name]:
                one.statuses[source, relation, target] = STATED
        one.marks = dict.fromkeys(marks.values(), ())
        if one.links or known:
            yield [one]


def _refined(kind: str, text: str) -> str:
    if text.lower() in PRONOUNS and text != "US":
        return labels.REFERENCE
    return "nat" if kind == "loc" and place_of_demonym(text) else kind


# The types that each of Re-DocRED's may be. The first is the node's type. No type may be in all of
# them, or the model would learn to answer with that one.
DOCRED_TYPES = {
    "PER": ("per",),
    "ORG": ("org", "team"),
    "LOC": ("loc",),
    "MISC": ("work", "prod", "evt", "misc"),
}
# Re-DocRED gives any of its types to a people, a religion or a nationality.
GROUP_WORD = re.compile(r"[A-Z][a-z]+(ish|ic|an|ist|im|ese|ant|ew|du)s?")
# The properties that say the same as one of our relations. A minus marks the opposite direction.
DOCRED_RELATIONS = {
    "P108": AFFILIATED, "P54": "MEMBER_OF", "P102": "MEMBER_OF", "P463": "MEMBER_OF",
    "P488": "-LEADS", "P6": "-LEADS", "P35": "-LEADS", "P112": "-FOUNDED", "P127": "-OWNS",
    "P749": "SUBSIDIARY_OF", "P355": "-SUBSIDIARY_OF", "P159": "BASED_IN", "P131": "LOCATED_IN",
    "P551": "LIVES_IN", "P19": "BORN_IN", "P27": "CITIZEN_OF", "P69": "EDUCATED_AT",
    "P26": "SPOUSE_OF", "P22": "CHILD_OF", "P25": "CHILD_OF", "P40": "-CHILD_OF",
    "P50": "-CREATED", "P57": "-CREATED", "P58": "-CREATED", "P86": "-CREATED", "P170": "-CREATED",
    "P175": "-CREATED", "P176": "-CREATED", "P178": "-CREATED", "P161": "-APPEARS_IN",
}  # fmt: skip
# Wikidata records these for any pair that has them, so a pair without a label has none.
DOCRED_COMPLETE = (
    *("LOCATED_IN", "BORN_IN", "CITIZEN_OF", "EDUCATED_AT", "SPOUSE_OF", "CHILD_OF", "FOUNDED"),
    *("CREATED", "APPEARS_IN", "SUBSIDIARY_OF", "MEMBER_OF"),
)
# The further targets. FewRel's relations are left out, so that teaching can be measured on them.
FURTHER_PROPERTIES = """P17 P150 P800 P175 P1344 P710 P1001 P495 P264 P161 P1441 P30 P607 P3373 P127
P178 P706 P674 P50 P140 P170 P54 P276 P166 P162 P6 P400 P57 P86 P35 P123 P403 P118 P194 P241 P179
P176 P20 P205 P937 P102 P137 P58 P449 P272 P172 P1376 P36"""
_FURTHER = {name: f"property {n}" for n, name in enumerate(FURTHER_PROPERTIES.split())}
_NO_SPACE_BEFORE = frozenset([",", ".", ";", ":", ")", "'s", "’s", "%", "-", "!", "?", "n't"])


def docred_passages(path: Path) -> Iterator[Passage]:
    """Re-DocRED labels whole documents. A sentence has a label only if it is the sole evidence."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for document in map(json.loads, lines):
            yield [_docred_sentence(document, number) for number in range(len(document["sents"]))]


def _docred_sentence(document: dict[str, Any], number: int) -> Labelled:
    text, spans = detokenized(document["sents"][number])
    known = (*DOCRED_COMPLETE, *_FURTHER.values())
    one = Labelled(text, {}, labels.NAMES, known)
    entities = defaultdict(list)
    for entity, mentions in enumerate(document["vertexSet"]):
        for mention in mentions:
            if mention["sent_id"] == number and mention["type"] in DOCRED_TYPES:
                start, end = spans[mention["pos"][0]][0], spans[mention["pos"][1] - 1][1]
                types, name = DOCRED_TYPES[mention["type"]], text[start:end]
                if place_of_demonym(name):
                    types = "nat", "grp"
                elif mention["type"] != "PER" and GROUP_WORD.fullmatch(name):
                    types = *types, "nat", "grp"
                mark = Mark(start, end, types[0])
                one.marks[mark] = types
                entities[entity].append(mark)
    for label in document["labels"]:
        heads, tails = entities.get(label["h"], []), entities.get(label["t"], [])
        relation = DOCRED_RELATIONS.get(label["r"], "")
        further = [_FURTHER[label["r"]]] if label["r"] in _FURTHER else []
        one.unknown |= all_pairs(heads, (*DOCRED_COMPLETE, *further), tails)
        one.unknown |= all_pairs(tails, DOCRED_COMPLETE, heads)
        if label["evidence"] == [number] and len(heads) == len(tails) == 1:
            one.links |= all_pairs(heads, further, tails)
            if relation.lstrip("-") in TARGET:
                source, target = (tails, heads) if relation[0] == "-" else (heads, tails)
                one.links |= all_pairs(source, [relation.lstrip("-")], target)
    return one


def detokenized(tokens: list[str]) -> tuple[str, list[tuple[int, int]]]:
    """A sentence as it would be written, and each token's offsets."""
    text, spans, quoted, joined = "", [], False, True
    for token in tokens:
        closes = token == '"' and quoted
        if not (joined or closes or token in _NO_SPACE_BEFORE):
            text += " "
        spans.append((len(text), len(text) + len(token)))
        text += token.replace("\n", " ")
        quoted ^= token == '"'
        joined = token in ("(", "$", "-") or (token == '"' and quoted)
    return text, spans
