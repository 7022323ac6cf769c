"""Which name a pronoun or a description stands for. `*` is before the reference's head."""

import pytest

from kg_build.coreference import Coreference
from kg_build.model.predictions import Node, PredictedFact, Prediction


def resolved(nlp, marked: str) -> str | None:
    doc = nlp(marked.replace("*", ""))
    head = next(token for token in doc if token.idx == marked.index("*"))
    name = Coreference.of(doc).name_at(head.i)
    return name and name.text


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Tom Reed criticised John Lund. *He later resigned.", "Tom Reed"),
        ("Tom Reed criticised Ada Quill. *She later resigned.", "Ada Quill"),
        ("Tom Reed met Mrs Lund. *She later resigned.", "Lund"),
        ("Tom Reed left. John Lund broke *his promise.", "John Lund"),
        ("Tom Reed arrived. John Lund greeted *him.", "Tom Reed"),
        ("Jane Lund left. In *her speech, Ada Quill praised the staff.", "Ada Quill"),
        ('Tom Reed has left. "*He was a friend," John Lund said.', "Tom Reed"),
        ('"*I joined in 2001," Ada Quill said.', "Ada Quill"),
        ('"*We will cut jobs," a Microsoft spokesman said.', "Microsoft"),
        ("Microsoft said *it would cut jobs.", "Microsoft"),
        ("Microsoft told Reuters that sales had fallen. The *firm will cut 500 jobs.", "Microsoft"),
        (
            "Microsoft was fined by the European Commission. The software *giant appealed.",
            "Microsoft",
        ),
        (
            "Prime Minister Ada Quill met Tom Reed. Tom Reed praised the prime *minister.",
            "Ada Quill",
        ),
        ("Tom Reed has signed a new contract. The 24-year-*old scored twice.", "Tom Reed"),
        ("Ada Quill lost on Monday. The former *champion was injured.", "Ada Quill"),
    ],
)
def test_a_reference_stands_for_the_salient_name_that_fits(nlp, text, name):
    assert resolved(nlp, text) == name


@pytest.mark.parametrize(
    "text",
    [
        "Tom Reed and John Lund met on Monday. *He later resigned.",
        "Tom Reed was robbed. A man was arrested. *He was charged with theft.",
        "Tom Reed's son was arrested. *He was charged with theft.",
        "Tom Reed resigned. *She was charged with theft.",
        "Tom Reed was convicted. The *judge was appointed in 2001.",
        "Shadow home secretary Tom Reed spoke. The home *secretary resigned.",
        "Microsoft lost the case. *It is thought that prices will rise.",
        "Microsoft asked customers to change *their passwords.",
        "Microsoft and Sony both lost money. The *firm will cut 500 jobs.",
        "Microsoft lost money. The *firm that audits it has collapsed.",
        '"*We will buy Sony," Ada Quill said.',
        "\"He told me, '*I stole it,' and ran,\" Ada Quill said.",
    ],
)
def test_an_unsure_reference_stands_for_nobody(nlp, text):
    assert resolved(nlp, text) is None


def test_the_nearest_name_is_given_with_its_distance(nlp):
    doc = nlp("Ada Quill won. Ms Quill was tired. It rained. She went home.")
    she, coreference = Node(len(doc) - 4, len(doc) - 3, "ref"), Coreference.of(doc)
    name = coreference.name_of(she)
    assert (name.text, coreference.sentences_back(she, name)) == ("Quill", 2)


def test_the_model_s_link_wins_over_salience(nlp):
    doc = nlp("Tom Reed sacked John Lund because he was late.")
    lund, he = Node(3, 5, "per"), Node(6, 7, "ref")
    doc._.predictions = [Prediction(0, len(doc), {lund: 1.0, he: 1.0}, same={he: lund})]
    assert Coreference(doc).name_of(he).text == "John Lund"


def test_a_post_that_the_model_gives_a_name_describes_it(nlp):
    doc = nlp("Ada Quill took over as treasurer. Tom Reed left. The treasurer stayed.")
    reference = Node(len(doc) - 4, len(doc) - 2, "ref")
    doc._.predictions = []
    assert Coreference(doc).name_of(reference) is None
    holds = PredictedFact("HOLDS", Node(0, 2, "per"), Node(5, 6, "office"), "asserted", 0.9)
    doc._.predictions = [Prediction(0, 7, facts=[holds])]
    assert Coreference(doc).name_of(reference).text == "Ada Quill"
