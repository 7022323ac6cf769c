"""From the model's predictions to reports.

Most tests mark the predictions in the format of the training sentences, and run on a real parse.
Many of these predictions are wrong on purpose, as a model's can be.
"""

from collections import defaultdict

import pytest
from spacy.tokens import Span

from kg_build.events.component import find_events
from kg_build.model import component as model
from kg_build.model import labels
from kg_build.model.predictions import Node, PredictedEvent, PredictedFact, Prediction
from kg_build.parsing import parse
from kg_build.training.markup import read_line


@pytest.fixture(scope="module")
def reports(nlp):
    """The reports of marked sentences. `chances` gives some spans' probabilities, by their text."""

    def find(*lines, chances=None):
        marked = [read_line(line) for line in lines]
        text = " ".join(sentence.text for sentence in marked)
        doc = nlp(text, disable=nlp.pipe_names[nlp.pipe_names.index(model.NAME) :])
        doc._.predictions = [_prediction(doc, one, chances or {}) for one in marked]
        nodes = [node for one in doc._.predictions for node in one.spans]
        named = [node for node in nodes if node.type in labels.NAMES]
        doc.ents = [Span(doc, *node[:2], labels.LABEL_OF_TYPE[node.type]) for node in named]

        def words(span):
            return span and text[slice(*span)]

        parts = "actor", "target", "place", "sentence"
        found = find_events(doc)._.events
        return [one._replace(**{p: words(getattr(one, p)) for p in parts}) for one in found]

    return find


def _prediction(doc, sentence, chances):
    offset = doc.text.index(sentence.text)

    def span(start, end):
        return doc.char_span(start + offset, end + offset, alignment_mode="expand")

    def node(mark):
        return Node(span(*mark[:2]).start, span(*mark[:2]).end, mark.type)

    def chance(mark):
        return chances.get(span(*mark[:2]).text, 0.97)

    events = []
    for kind, trigger, status, arguments in sentence.events:
        scored = defaultdict(list)
        for name, mark in sorted(arguments, key=lambda argument: -chance(argument[1])):
            scored[name].append((node(mark), chance(mark)))
        events.append(PredictedEvent(kind, node(trigger).start, status, chance(trigger), scored))
    whole = span(0, len(sentence.text))
    spans = {node(mark): 1.0 for mark in sentence.marks if mark.type in labels.SPAN_TYPES}
    same = {node(first): node(second) for first, second in sentence.same}
    facts = [
        PredictedFact(fact.relation, node(fact.subject), node(fact.object), fact.status, 0.95)
        for fact in sentence.facts
    ]
    return Prediction(whole.start, whole.end, spans, facts, events, same)


def parties(found):
    return [(one.kind, one.actor, one.target) for one in found]


def test_each_party_of_a_list_has_its_own_report(reports):
    found = reports(
        "[Norvik|org1] and [Halden|org2] [sued|t1] [Fjord Bank|org3]. "
        "## lawsuit(t1,actor=org1+org2,target=org3)"
    )
    assert parties(found) == [("lawsuit", one, "Fjord Bank") for one in ("Norvik", "Halden")]


def test_of_two_rivals_for_a_role_the_likelier_wins(reports):
    line = "[Norvik|org1] [bought|t1] [Halden|org2] from [Fjord Bank|org3]. "
    line += "## acquisition(t1,actor=org1,target=org2+org3)"
    found = reports(line, chances={"Fjord Bank": 0.7})
    assert parties(found) == [("acquisition", "Norvik", "Halden")]


def test_a_doubtful_party_gives_no_report(reports):
    line = "[Norvik|org1] [sued|t1] [Halden|org2]. ## lawsuit(t1,actor=org1,target=org2)"
    assert reports(line, chances={"sued": 0.7, "Halden": 0.49}) == []
    unlikely = reports(line, chances={"Halden": 0.1, "sued": 1, "Norvik": 1})
    assert parties(unlikely) == [("lawsuit", "Norvik", None)]


def test_a_meeting_needs_both_parties(reports):
    both = "[Ada Quill|per1] and [Tom Reed|per2] [met|t1] in Oslo. ## meeting(t1,actor=per1+per2)"
    assert parties(reports(both)) == [("meeting", "Ada Quill", "Tom Reed")]
    assert reports("[Ada Quill|per1] [met|t1] dockers. ## meeting(t1,actor=per1)") == []


def test_a_reference_becomes_the_name_and_the_sentence_reaches_back_to_it(reports):
    [found] = reports(
        "[Norvik|org1] is doing well.",
        "[The firm|ref1] [bought|t1] [Halden|org1]. ## acquisition(t1,actor=ref1,target=org1)",
    )
    assert (found.actor, found.sentence) == (
        "Norvik",
        "Norvik is doing well. The firm bought Halden.",
    )


def test_an_unresolved_reference_leaves_the_other_party(reports):
    found = reports("[She|ref1] [left|t1] [Norvik|org1]. ## departure(t1,actor=ref1,target=org1)")
    assert parties(found) == [("departure", None, "Norvik")]


def test_two_triggers_of_one_happening_give_one_report(reports):
    [found] = reports(
        "[Norvik|org1] [bought|t1] [Halden|org2] in a [takeover|t2] worth [$40m|amount1]. ## "
        "acquisition(t1,actor=org1,target=org2);acquisition(t2,actor=org1,target=org2,amount=amount1)"
    )
    assert (found.amount, found.currency) == (40e6, "USD")


@pytest.mark.parametrize(
    ("price", "amount"),
    [
        ("[$26.50|amount1] a share", None),
        ("[$26.50|amount1] in cash for each Halden share", None),
        ("$[3|amount1] million", 3e6),
        ("[dollars 54m|amount1]", 54e6),
        ("dollars 9.3bn ([pounds 5bn|amount1])", 9.3e9),
        ("$26 a share ([$5bn|amount1])", 5e9),
    ],
)
def test_an_amount_is_the_whole_price(reports, price, amount):
    line = f"[Norvik|org1] [bought|t1] [Halden|org2] for {price}. "
    [found] = reports(line + "## acquisition(t1,actor=org1,target=org2,amount=amount1)")
    assert found.amount == amount


def test_the_day_of_an_announcement_is_past_though_the_event_is_planned(reports):
    label = " ## departure(t1,planned,actor=per1,date=date1)"
    [announced] = reports("[Ada Quill|per1] agreed on [Monday|date1] to [resign|t1]." + label)
    [coming] = reports("[Ada Quill|per1] will [resign|t1] on [Monday|date1]." + label)
    assert (announced.coming, coming.coming) == (False, True)


@pytest.mark.parametrize(
    ("words", "status"),
    [("is tipped to", "planned"), ("has no plans to", "denied"), ("was forced to", "happened")],
)
def test_the_word_above_a_trigger_corrects_its_status(reports, words, status):
    [found] = reports(f"[Ada Quill|per1] {words} [resign|t1]. ## departure(t1,actor=per1)")
    assert found.status == status


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("has completed", "happened"),
        ("cut jobs following the completion of", "happened"),
        ("will cut jobs after the completion of", "planned"),
        ("hopes to complete", "planned"),
    ],
)
def test_a_completed_takeover_has_happened(reports, words, status):
    line = f"[Norvik|org1] {words} its [takeover|t1] of [Halden|org2]. "
    [found] = reports(line + "## acquisition(t1,planned,actor=org1,target=org2)")
    assert found.status == status


def test_a_part_of_a_company_is_not_the_company(reports):
    line = "[Norvik|org1] [bought|t1] [Halden|org2]'s freight arm. "
    found = reports(line + "## acquisition(t1,actor=org1,target=org2)", chances={"bought": 1})
    assert parties(found) == [("acquisition", "Norvik", None)]


def test_two_doubtful_sentences_support_each_other(reports):
    label = " ## lawsuit(t1,actor=org1,target=org2)"
    first = "[Norvik|org1] [sued|t1] [Halden|org2]." + label
    second = "[Norvik|org1] filed its [suit|t1] against [Halden|org2] in May." + label
    chances = {"sued": 0.6, "suit": 0.6}
    assert (len(reports(first, chances=chances)), len(reports(first, second, chances=chances))) == (
        0,
        2,
    )


def test_two_doubtful_triggers_of_one_happening_add_up(reports):
    line = "[Norvik|org1] [clinched|t1] a {} with [Halden|org2]. ## deal(t1,actor=org1,target=org2)"
    chances = {"clinched": 0.45, "deal": 0.45}
    assert reports(line.format("deal"), chances=chances) == []
    both = reports(line.format("[deal|t2]") + ";deal(t2,actor=org1,target=org2)", chances=chances)
    assert parties(both) == [("deal", "Norvik", "Halden")]


def test_a_team_that_is_not_the_loser_is_the_winner(reports):
    line = "It was a day for [Norvik|team1], in a [rout|t1] of [Halden|team2]. "
    line += "## victory(t1,actor=team1,target=team1+team2)"
    assert parties(reports(line, chances={"Norvik": 0.45})) == [("victory", "Norvik", "Halden")]


def test_a_name_in_brackets_is_no_party(reports):
    line = "[Norvik|org1] ([NRV|org2]) [cut|t1] 500 jobs. ## job_cuts(t1,actor=org1+org2)"
    assert parties(reports(line, chances={"Norvik": 0.8})) == [("job_cuts", "Norvik", None)]


@pytest.mark.parametrize(
    "line",
    [
        "[Norway|loc1] retail [sales|t1] rose. ## results(t1,actor=loc1)",
        "[Norvik|org1] cut pay to avoid [bankruptcy|t1]. ## bankruptcy(t1,planned,actor=org1)",
        "A [strike|t1] by bus drivers has halted [Oslo|loc1]. ## attack(t1,place=loc1)",
        "[Ada Quill|per1] [visited|t1] [Norway|loc1]. ## meeting(t1,actor=per1,target=loc1)",
        "Critics say [Ada Quill|per1] should [resign|t1]. ## departure(t1,planned,actor=per1)",
        "Police [arrested|t1] a [Norvik|org1] manager. ## charge(t1,target=org1)",
        "The owner of [Norvik|org1] [sued|t1] the state. ## lawsuit(t1,target=org1)",
        "Banks [sued|t1] the buyer of [Norvik|org1]. ## lawsuit(t1,target=org1)",
        "A witness [named|t1] [Ada Quill|per1] as a plotter. ## appointment(t1,actor=per1)",
        "[Reed|per1] has [implicated|t1] [Quill|per2]. ## charge(t1,actor=per1,target=per2)",
        "[Ada Quill|per1] [sued|t1] for libel ## lawsuit(t1,actor=per1)",
        "[Ada Quill|per1] went [bust|t1]. ## bankruptcy(t1,actor=per1)",
        "[Reed|per1] [praised|t1] [Quill|per2]. ## criticism(t1,actor=per1,target=per2)",
        "[Ada Quill|per1] has [hired|t1] a new adviser. ## appointment(t1,actor=per1)",
        "Three hope to [replace|t1] [Ada Quill|per1]. ## appointment(t1,planned,actor=per1)",
        "World [champion|t1] [Ada Quill|per1] spoke. ## award(t1,actor=per1)",
        "A [deal|t1] suits [Ada Quill|per1]'s [Norvik|org1]. ## deal(t1,actor=per1,target=org1)",
    ],
)
def test_what_only_looks_like_an_event_gives_no_report(reports, line):
    assert reports(line) == []


def test_a_score_is_given_whole(reports):
    line = "[Ada Quill|per1] [beat|t1] [Eva Reed|per2] 1-6, [7-6|detail1] (7-5), 6-4 in 2004. "
    [found] = reports(line + "## victory(t1,actor=per1,target=per2,detail=detail1)")
    assert found.detail == "1-6, 7-6 (7-5), 6-4"


@pytest.mark.parametrize(
    ("fact", "left"),
    [
        ("LEADS(per1,org1)", "Norvik"),
        ("LEADS(per1,org1,ended)", None),
        ("MEMBER_OF(per1,org1)", None),
    ],
)
def test_someone_who_resigns_leaves_the_employer_just_named(reports, fact, left):
    found = reports(
        f"[Ada Quill|per1] of [Norvik|org1] had a bad year. ## {fact}",
        "[Quill|per1] [resigned|t1] on Monday. ## departure(t1,actor=per1)",
    )
    assert parties(found) == [("departure", "Quill", left)]


def test_a_mourner_is_not_taken_for_the_dead(reports):
    found = reports(
        "[Erik Dahl|per1] was buried on Monday.",
        "It rained.",
        "[Tom Reed|per1] spoke.",
        "[The 87-year-old|ref1] was found [dead|t1] in May. ## death(t1,target=ref1)",
    )
    assert found == []


def test_only_a_person_dies(reports):
    assert reports("[Norvik|org1] [died|t1] a slow death. ## death(t1,target=org1)") == []


def test_an_attack_without_a_named_victim_has_its_place_as_target(reports):
    found = reports("A bomb [exploded|t1] in [Oslo|loc1]. ## attack(t1,place=loc1)")
    assert parties(found) == [("attack", None, "Oslo")]
    line = "A bomb [exploded|t1] in [Oslo|loc1]. ## attack(t1,target=loc1,place=loc1)"
    assert parties(reports(line, chances={"Oslo": 0.45})) == [("attack", None, "Oslo")]


ARREST, DEATH = " ## charge(t1,target=per1)", " ## death(t1,target=per1)"
PENALTY = " ## penalty(t1,target=per1)"
ATTACK = " ## attack(t1,actor=per1,target=per2)"
# The model says of each that it happened. None is for no report.
SENSITIVE = {
    "[Ada Quill|per1] was [arrested|t1] on Monday." + ARREST: "happened",
    "Police said that [Ada Quill|per1] had been [arrested|t1]." + ARREST: "happened",
    "[Ada Quill|per1]'s [arrest|t1] surprised the town." + ARREST: "happened",
    "[Ada Quill|per1] said that she was [arrested|t1] in May." + ARREST: "happened",
    "[Ada Quill|per1] was not [arrested|t1]." + ARREST: "denied",
    "[Ada Quill|per1] was reportedly [arrested|t1]." + ARREST: "alleged",
    "[Tom Reed|per2] said that [Ada Quill|per1] was [arrested|t1]." + ARREST: "alleged",
    '"[Ada Quill|per1] was [arrested|t1] in May," one caller told us.' + ARREST: "alleged",
    "[Ada Quill|per1] could be [arrested|t1]." + ARREST: None,
    "Campaigners called for the [arrest|t1] of [Ada Quill|per1]." + ARREST: None,
    "[Ada Quill|per1] escaped [arrest|t1]." + ARREST: None,
    "[Ada Quill|per1] denied being [arrested|t1]." + ARREST: "alleged",
    "Rumours of the [death|t1] of [Ada Quill|per1] spread." + DEATH: "alleged",
    "A man obsessed with [Ada Quill|per1] has been [arrested|t1]." + ARREST: None,
    "The brother of [Ada Quill|per1] was [arrested|t1]." + ARREST: None,
    "[Ada Quill|per1] cheered as a burglar was [arrested|t1]." + ARREST: None,
    "Three people, including [Ada Quill|per1], were [arrested|t1]." + ARREST: "happened",
    "The opera ends with [Ada Quill|per1] [stabbing|t1] [Tom Reed|per2]." + ATTACK: None,
    "Reed called for [Ada Quill|per1] to be [arrested|t1]. ## charge(t1,planned,target=per1)": None,
    "[Tom Reed|per1] represented [Erik Dahl|per2] when [he|ref1] was [arrested|t1]. "
    "## ref1=per1; charge(t1,target=ref1)": None,
    "[Tom Reed|per2] said that the [death|t1] of [Ada Quill|per1] was a loss." + DEATH: "happened",
    "[Ada Quill|per1] has [died|t1], her spokesman [Tom Reed|per2] said." + DEATH: "happened",
    "[Ada Quill|per1] could face a long [sentence|t1] if convicted." + PENALTY: None,
    "[Ada Quill|per1] faces a [ban|t1]." + PENALTY: None,
    "[Ada Quill|per1] will appeal after she was [fined|t1]." + PENALTY: "happened",
    "[Ada Quill|per1] denies the [charges|t1]. ## charge(t1,denied,target=per1)": "happened",
    "[Ada Quill|per1] has pleaded not guilty to [charges|t1] of fraud. "
    "## charge(t1,denied,target=per1)": "happened",
    "Was [Ada Quill|per1] [arrested|t1]?" + ARREST: None,
    "[Ada Quill|per1] [arrested|t1] the burglar." + ARREST: None,
    "The burglar was [arrested|t1] by [Ada Quill|per1]." + ARREST: None,
    "[Ada Quill|per1]'s brother was [arrested|t1]." + ARREST: None,
    "The paper wrongly reported that [Ada Quill|per1] was [arrested|t1]." + ARREST: None,
    "[Ada Quill|per1] has [died|t1] at 91." + DEATH: "happened",
    "A book tells of the [life|t1] of [Ada Quill|per1]." + DEATH: None,
    "[Ada Quill|per1] was linked to the [Reed|per2] [murders|t1]. ## attack(t1,target=per2)": None,
    "[Ada Quill|per1] came out [shooting|t1]. ## attack(t1,target=per1)": None,
    "In the film, [Ada Quill|per1] [dies|t1] at sea." + DEATH: None,
    "A blog claimed that [Ada Quill|per1] had [died|t1]." + DEATH: "alleged",
    "[Ada Quill|per1] [stabbed|t1] [Tom Reed|per2] in 2001." + ATTACK: "happened",
    "[Ada Quill|per1] was convicted of [stabbing|t1] [Tom Reed|per2]." + ATTACK: "happened",
    "[Ada Quill|per1] is accused of [stabbing|t1] [Tom Reed|per2]." + ATTACK: "alleged",
    "Police said [Ada Quill|per1] [stabbed|t1] [Tom Reed|per2]." + ATTACK: "alleged",
    "[Ada Quill|per1] was [stabbed|t1] by [Tom Reed|per2]." + ATTACK: None,
    "[Ada Quill|per1] [attacked|t1] [Tom Reed|per2] over his tax plans." + ATTACK: None,
}


def test_a_sensitive_report_never_says_more_than_its_sentence(reports):
    found = {line: next((one.status for one in reports(line)), None) for line in SENSITIVE}
    assert found == SENSITIVE


def test_a_sensitive_report_needs_more_confidence(reports):
    line = "[Halden|{0}] was [fined|t1] on Monday. ## penalty(t1,target={0})"
    assert reports(line.format("org1"), chances={"fined": 0.82})
    assert not reports(line.format("per1"), chances={"fined": 0.82})


def test_an_attack_whose_verdict_is_overturned_is_only_alleged(reports):
    attack, _ = reports(
        "[Ada Quill|per1] was convicted of [stabbing|t1] [Tom Reed|per2]." + ATTACK,
        "[Ada Quill|per1] was [cleared|t1] on appeal. ## acquittal(t1,target=per1)",
    )
    assert attack.status == "alleged"


def test_not_guilty_is_an_acquittal_that_happened(reports):
    [found] = reports("[Ada Quill|per1] was found not [guilty|t1]. ## acquittal(t1,target=per1)")
    assert found.status == "happened"


def test_what_is_only_quoted_is_alleged(reports):
    [found] = reports(
        '"[Norvik|org1] [bought|t1] [Halden|org2] long ago," said [Tom Reed|per1]. '
        "## acquisition(t1,actor=org1,target=org2)"
    )
    assert found.status == "alleged"


def test_the_model_gives_rows_with_offsets_into_the_stored_field(nlp):
    body = "Fish &amp; chips sold well. Oracle has agreed to buy PeopleSoft for $10.3bn."
    article = {"key": "k", "title": "A busy day", "abstract": None, "body": body}
    [row] = parse(nlp, [article | {"annotations": None}])["reports"][0]
    named = [body[row[f"{role}_start"] : row[f"{role}_end"]] for role in ("actor", "target")]
    assert (row["field"], row["kind"], row["status"]) == ("body", "acquisition", "planned")
    assert (named, row["amount"]) == (["Oracle", "PeopleSoft"], 10.3e9)
    assert body[row["sentence_start"] :] == row["sentence"]
