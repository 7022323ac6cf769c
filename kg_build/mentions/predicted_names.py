"""Putting the extraction model's names into `doc.ents`.

The model reads one sentence at a time. `set_names` repairs the edges of its spans, and gives a name
the same bounds throughout the article. It changes the predictions to match, so that each party of a
fact or an event is a name in `doc.ents`.
"""

from bisect import bisect_right

from spacy.tokens import Doc, Span, Token

from kg_build.mentions import english
from kg_build.mentions.gazetteers import CITIES, known_place
from kg_build.mentions.labels import UNTYPED, entity_type, is_given
from kg_build.mentions.missed_spans import add_repeated_spans
from kg_build.mentions.shared_names import settle_shared_names
from kg_build.mentions.spans import NameSpan, has_capital, is_legal_form, opens_sentence, word
from kg_build.mentions.spellings import is_common
from kg_build.mentions.trim_spans import filter_non_names
from kg_build.model import labels
from kg_build.model.predictions import Node, Prediction
from newsdata.text import words

# The probability of a name's type where the model did not see that name itself.
UNSEEN = 0.5
# The words that a title leaves in lower case. "And", "for" and "by" more often stand between two
# titles, or between a title and its author.
SMALL_WORDS = words("a an the of with on in to from at")
MAX_SMALL_WORDS = 2
# In an article about teams, a sentence of this many names and nothing else lists players.
MIN_PLAYERS = 4

_WORK = labels.LABEL_OF_TYPE["work"]
_NO_EDGE = english.CONNECTORS - english.PARTICLES | SMALL_WORDS | set(english.POSSESSIVES)


def set_names(doc: Doc, predictions: list[Prediction]) -> None:
    """Sentences that the model did not read keep their names. Dates and amounts stay too."""
    candidates = {(span.start, span.end): span for span in doc.ents}
    read = {index for one in predictions for index in range(one.start, one.end)}
    given = [span for span in candidates.values() if is_given(span)]
    fixed = {index for span in given for index in range(span.start, span.end)}
    nodes = [n for one in predictions for n in one.spans if n.type in labels.NAMES]
    names = [_trimmed(doc, node) for node in nodes if node.start not in fixed]
    names = [_without_false_group(doc, name) for name in names if name.start < name.end]
    names = _whole_titles(doc, names)
    if len({doc[n.start : n.end].text for n in nodes if n.type == "team"}) > 1:
        names = _with_team_sheets(doc, predictions, names)
    for span in candidates.values():
        is_name = entity_type(span.label_) and span.start not in fixed
        if is_name and (span.start not in read or _completes_a_company(span, names)):
            names = _with(names, NameSpan(span.start, span.end, span.label_))
    names = settle_shared_names(doc, add_repeated_spans(doc, _without_non_names(doc, names)))
    # A first name before an annotated surname is no name of its own.
    names = [
        name
        for name in names
        if fixed.isdisjoint(range(name.start, name.end + (name.label == "PERSON")))
    ]

    types = _update_predictions(predictions, names, fixed)
    spans = [_as_span(doc, name, types.get(name), candidates.get(name[:2])) for name in names]
    taken = fixed | {index for name in names for index in range(name.start, name.end)}
    values = [
        span
        for span in candidates.values()
        if not entity_type(span.label_) and taken.isdisjoint(range(span.start, span.end))
    ]
    doc.set_ents(given + spans + values)


def _trimmed(doc: Doc, node: Node) -> NameSpan:
    """A span without stray marks and small words at its edges, or what follows `Inc` or a dash."""
    start, end = node.start, node.end
    if node.type == "org":
        ends = (i for i in range(start + 2, end) if _ends_company(doc[i - 1], doc[i]))
        end = next(ends, end)
    if node.type != "work":
        end = next((t.i for t in doc[start + 1 : end] if t.text_with_ws == "- "), end)
    is_person = node.type == "per" or (node.type == "misc" and word(doc[start]) in ("mr", "mrs"))
    titles = english.HONORIFICS if is_person else ()
    while start < end and (_is_stray(doc[start]) or word(doc[start]) in titles):
        start += 1
    while start < end and _is_stray(doc[end - 1]):
        end -= 1
    opens_with_the = end - start > 1 and doc[start].text == "The"
    if opens_with_the and node.type != "work" and opens_sentence(doc[start]):
        start += doc[start:end].text != "The Hague"
    return NameSpan(start, end, "PERSON" if is_person else labels.LABEL_OF_TYPE[node.type])


def _ends_company(last: Token, following: Token) -> bool:
    """What follows a legal form is usually the company's ticker: Norvik Inc NRVK."""
    goes_on = following.is_lower or following.is_punct or is_legal_form(following)
    return is_legal_form(last) and not goes_on


def _is_stray(token: Token) -> bool:
    return token.is_space or token.text in _NO_EDGE or (token.is_punct and token.text not in "!?#")


def _without_false_group(doc: Doc, name: NameSpan) -> NameSpan:
    """A people or a faith is one plural word, or spaCy knows it. Else spaCy's label is better."""
    span = doc[name.start : name.end]
    last = span[-1]
    if name.label != "NORP" or known_place(span.text) or known_place(last.text):
        return name
    if len(span) == 1 and last.is_title and last.text.endswith("s") and not is_common(last.text):
        return name
    return name._replace(label=last.ent_type_ if entity_type(last.ent_type_) else UNTYPED)


def _with_team_sheets(
    doc: Doc, predictions: list[Prediction], names: list[NameSpan]
) -> list[NameSpan]:
    """Make people of the surnames in "Quill, Reed (Berg 64), Dahl", which look like towns."""
    lists = set()
    for one in predictions:
        own = [name for name in names if one.start <= name.start < one.end]
        if len(own) >= MIN_PLAYERS and sum(t.is_lower for t in doc[one.start : one.end]) <= 1:
            lists.update(own)
    elsewhere = {doc[n.start : n.end].text for n in names if n not in lists and n.label != "PERSON"}
    found = []
    for name in names:
        start, end, label = name
        if name in lists and label in ("GPE", "NORP", _WORK):
            text, around = doc[start:end].text, doc[max(start - 1, 0) : end + 1].text
            is_club = around.endswith(":") or (around == f"({text})" and not doc[end - 1].is_digit)
            if not (is_club or text in elsewhere or known_place(text) or text.lower() in CITIES):
                name = NameSpan(start, end - (end - start > 1 and doc[end - 1].is_digit), "PERSON")
        found.append(name)
    return found


def _whole_titles(doc: Doc, names: list[NameSpan]) -> list[NameSpan]:
    """Extend each title over small words to the rest of it: "Girl with a [Pearl Earring]"."""
    for title in [name for name in names if name.label == _WORK]:
        if title in names:
            others = {i: name for name in names for i in range(name.start, name.end)}
            start = _title_edge(doc, title.start, -1, others)
            end = _title_edge(doc, title.end - 1, 1, others) + 1
            names = _with(names, NameSpan(start, end, _WORK))
    return names


def _title_edge(doc: Doc, edge: int, step: int, names: dict[int, NameSpan]) -> int:
    """A title's first token (`step` is -1) or last token (1), given the one found so far."""
    index = edge + step
    while 0 <= index < len(doc) and abs(index - edge) <= MAX_SMALL_WORDS + 1:
        token, name = doc[index], names.get(index)
        if doc[max(index, index - step)].is_sent_start:
            break
        if token.text in SMALL_WORDS or token.text in english.POSSESSIVE_S:
            index += step
            continue
        if name and name.label == _WORK:
            # "Hamlet in Ocean's Twelve" has two titles. A fragment is one ordinary word.
            if not (_is_fragment(doc, name) or _is_fragment(doc, names.get(edge))):
                break
            index = name.start if step < 0 else name.end - 1
        elif name or not _is_title_word(token):
            break
        edge, index = index, index + step
    return edge


def _is_fragment(doc: Doc, name: NameSpan | None) -> bool:
    return name is None or (name.end - name.start == 1 and is_common(doc[name.start].text))


def _is_title_word(token: Token) -> bool:
    """Whether an ordinary word has a capital that only a title can explain."""
    if not token.is_title or len(token) == 1 or opens_sentence(token):
        return False
    return is_common(token.text) and word(token) not in english.ROLES | english.CALENDAR


def _completes_a_company(candidate: Span, names: list[NameSpan]) -> bool:
    """Whether a candidate ends in a legal form, and the model has only parts of it."""
    if candidate.label_ != "ORG" or len(candidate) < 2 or not is_legal_form(candidate[-1]):
        return False
    parts = [n for n in names if n.start < candidate.end and candidate.start < n.end]
    inside = all(candidate.start <= n.start and n.end <= candidate.end for n in parts)
    return inside and not any(n.end == candidate.end and n.end - n.start > 2 for n in parts)


def _with(names: list[NameSpan], new: NameSpan) -> list[NameSpan]:
    """The names, with a new one in place of those that it overlaps."""
    return sorted([new, *(n for n in names if n.end <= new.start or new.end <= n.start)])


def _without_non_names(doc: Doc, names: list[NameSpan]) -> list[NameSpan]:
    """A title may be any word with a capital, such as "Closer", but not an article alone."""
    kept = set(filter_non_names(doc, names))
    return [
        name
        for name in names
        if name in kept
        or (
            name.label == _WORK
            and has_capital(doc[name.start])
            and not opens_sentence(doc[name.start])
            and doc[name.start : name.end].text.lower() not in SMALL_WORDS | english.GENERIC
        )
    ]


def _update_predictions(
    predictions: list[Prediction], names: list[NameSpan], fixed: set[int]
) -> dict[NameSpan, str]:
    """Replace each span with the name that covers it, and return the model's type of each name."""
    covering = {index: name for name in names for index in range(name.start, name.end)}
    starts = [one.start for one in predictions]
    found: dict[NameSpan, tuple[str, float]] = {}
    changes: list[dict[Node, Node | None]] = [{} for _ in predictions]
    for prediction, changed in zip(predictions, changes, strict=True):
        for node, probability in prediction.spans.items():
            over = [covering[i] for i in range(node.start, node.end) if i in covering]
            if node.type in labels.NAMES and node.start not in fixed:
                name = over[0] if over else None
                if name and labels.LABEL_OF_TYPE[node.type] == name.label:
                    kind = found.setdefault(name, (node.type, probability))[0]
                    changed[node] = Node(name.start, name.end, kind)
                else:
                    changed[node] = None
            elif over and over[0].start <= node.start and node.end <= over[0].end:
                changed[node] = None
    for prediction, changed in zip(predictions, changes, strict=True):
        if any(old != new for old, new in changed.items()):
            _replace_nodes(prediction, changed)
    for name in names:
        number = bisect_right(starts, name.start) - 1
        if name not in found and number >= 0 and name.end <= predictions[number].end:
            node = Node(name.start, name.end, labels.TYPE_OF_LABEL[name.label])
            spans = predictions[number].spans | {node: UNSEEN}
            predictions[number].spans = dict(sorted(spans.items()))
    return {name: kind for name, (kind, _) in found.items()}


def _replace_nodes(prediction: Prediction, changed: dict[Node, Node | None]) -> None:
    """Put new spans in the place of old ones. What depends on a span that is gone goes too."""

    def new(node: Node | None) -> Node | None:
        return node and changed.get(node, node)

    def pair(first: Node, second: Node) -> tuple[Node, Node] | None:
        one, other = new(first), new(second)
        return (one, other) if one and other and one != other else None

    prediction.spans = {node: p for old, p in prediction.spans.items() if (node := new(old))}
    prediction.same = dict(filter(None, (pair(*both) for both in prediction.same.items())))
    if vectors := prediction.vectors:
        pairs = {both: vector for old, vector in vectors.pairs.items() if (both := pair(*old))}
        vectors.pairs.clear()
        vectors.pairs.update(pairs)
    prediction.facts = [
        fact._replace(
            subject=ends[0],
            object=ends[1],
            of=new(fact.of),
            posts=tuple(filter(new, fact.posts)),
        )
        for fact in prediction.facts
        if (ends := pair(fact.subject, fact.object))
    ]
    for event in prediction.events:
        for choices in event.arguments.values():
            choices[:] = [(node, p) for old, p in choices if (node := new(old))]


def _as_span(doc: Doc, name: NameSpan, kind: str | None, candidate: Span | None) -> Span:
    # A team that goes by a place's name keeps a place's label. Entity resolution separates the two.
    is_place = kind == "team" and known_place(doc[name.start : name.end].text)
    label = "GPE" if is_place else name.label
    if candidate and entity_type(candidate.label_) == entity_type(label):
        return candidate
    return Span(doc, name.start, name.end, label)
