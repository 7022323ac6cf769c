"""A relation that `rules.toml` teaches by examples. All the sentences are invented."""

import polars as pl
import pytest

from kg_build.model.component import NAME as MODEL
from kg_build.relations import taught
from kg_build.relations.component import RelationFinder
from kg_build.relations.rejected_examples import like_rejected
from kg_build.rules import Rules, parse_rules, read_example
from newsdata.errors import NewskgError

EXAMPLES = [
    "[Norvik|subject] supplies engines to [Halden Freight|object].",
    "[Bosch|subject], which makes brakes for [Volvo|object], raised its prices.",
    "[Airbus|object] buys its landing gear from [Safran|subject].",
    "[Foxconn|subject], a supplier to [Apple|object], opened a plant in India.",
    "[Tesco|object] gets most of its milk from [Arla|subject].",
    "[Intel|subject] provides the chips for [Dell|object] laptops.",
    "Shares in [Boeing|object] supplier [Spirit AeroSystems|subject] fell on Monday.",
    "[Michelin|subject] has delivered tyres to [Renault|object] for decades.",
    "[Gazprom|subject] sells gas to [Uniper|object] under a long contract.",
    "[Sony|object] is supplied with screens by [Sharp|subject].",
]
STATED = {
    "Continental supplies tyres to Ford.": ("Continental", "Ford"),
    "Denso, a supplier to Toyota, cut its forecast.": ("Denso", "Toyota"),
    "Nokia buys its batteries from Panasonic.": ("Panasonic", "Nokia"),
    "Qualcomm provides modems for Samsung phones.": ("Qualcomm", "Samsung"),
    "Siemens has delivered turbines to Vattenfall since 2004.": ("Siemens", "Vattenfall"),
    "Honda is supplied with airbags by Autoliv.": ("Autoliv", "Honda"),
}
NOT_STATED = [
    "Continental does not supply tyres to Ford.",
    "Denso may supply parts to Toyota next year.",
    "Nokia sued Panasonic on Monday.",
    "Shares in Qualcomm and Samsung fell.",
    "Tom Reed works for Siemens in Munich.",
    "Honda sold more cars than Nissan.",
]


def rules_with(**rule):
    return Rules.model_validate({"relations": {"SUPPLIES": rule}})


@pytest.fixture(scope="module")
def supplies(nlp):
    """Each text's SUPPLIES facts, from the session's pipeline with another last step."""
    later = nlp.pipe_names[nlp.pipe_names.index(MODEL) + 1 :]
    with pytest.MonkeyPatch.context() as patch, nlp.select_pipes(disable=later):
        patch.setattr(nlp.get_pipe(MODEL), "with_vectors", False)
        patch.setattr(taught, "BACKGROUND_SENTENCES", 100)
        finder = RelationFinder(nlp, rules_with(examples=EXAMPLES).for_parsing())
        docs = list(finder.pipe(nlp.pipe([*STATED, *NOT_STATED])))
    return {doc.text: [f for f in doc._.facts if f.relation == "SUPPLIES"] for doc in docs}


def test_new_names_and_wordings_are_found_in_the_right_direction(supplies):
    found = {
        text: [(text[slice(*f.subject)], text[slice(*f.object)]) for f in supplies[text]]
        for text in STATED
    }
    assert all(pairs in ([], [STATED[text]]) for text, pairs in found.items())
    assert sum(map(len, found.values())) >= 4


def test_what_is_denied_supposed_or_another_relation_is_not_found(supplies):
    assert [text for text in NOT_STATED if supplies[text]] == []


def test_a_taught_fact_keeps_what_a_rejection_needs(supplies):
    fact = next(fact for facts in supplies.values() for fact in facts)
    assert sum(value**2 for value in fact.vector) == pytest.approx(1, abs=1e-4)
    assert 0 < fact.nearest_example < 1


def test_a_rejection_reaches_the_facts_that_are_nearer_to_it_than_to_an_example():
    rows = [
        ("rejected", "SUPPLIES", [1.0, 0.0], 0.5),
        ("alike", "SUPPLIES", [0.8, 0.6], 0.7),
        ("nearer to an example", "SUPPLIES", [0.8, 0.6], 0.9),
        ("another relation", "ADVISES", [1.0, 0.0], 0.5),
        ("not taught", "SUPPLIES", None, None),
    ]
    facts = pl.DataFrame(rows, ["id", "relation", "vector", "nearest_example"], orient="row")
    assert like_rejected([facts[:1], facts[1:]], {"rejected"}) == ["rejected", "alike"]


def test_marks_may_be_typed_with_spaces_and_capitals():
    example = read_example("[ Halden | Object ] buys from\n[Norvik|subject] [sic].")
    assert example == ("Halden buys from Norvik [sic].", (17, 23), (0, 6))


@pytest.mark.parametrize(
    ("examples", "cause"),
    [
        (["Norvik supplies [Halden|object]."], "must mark one subject and one object"),
        (["[A|subject] and [B|subject] supply [C|object]."], "must mark one subject"),
        ([EXAMPLES[0]] * 3, "at least 3 different"),
        ([EXAMPLES[0] + " And so on." * 60], "over 600 characters"),
        (EXAMPLES * 21, "at most 200"),
    ],
)
def test_faulty_examples_are_refused_with_the_cause(tmp_path, examples, cause):
    contents = f"[relations.SUPPLIES]\nexamples = {examples!r}".encode()
    with pytest.raises(NewskgError, match=f"relations.SUPPLIES.*{cause}"):
        parse_rules(contents, tmp_path / "rules.toml")
