"""Training the extraction model: the marked sentences, the public sets' readers, and the fit."""

import gzip
import json

import numpy as np
import pytest
from tokenizers import Tokenizer

from kg_build.model import labels
from kg_build.model.features import Featurizer
from kg_build.model.files import PRETRAINED, TOKENIZER, encoder_folder
from kg_build.model.predictions import Request
from kg_build.model.predictor import Predictor
from kg_build.training import corpora
from kg_build.training.examples import make_examples
from kg_build.training.fitting import calibrate, fit, initial_network
from kg_build.training.markup import SENTENCES, Mark, read_line
from kg_build.training.targets import TARGET
from newsdata.errors import NewskgError

RESIGNED = (
    "[Norvik|org1] [chairman|office1] [Ada Quill|per1] said [she|ref1] had [quit|t1]. ## "
    "ref1=per1; LEADS(per1,org1,office1,ended); departure(t1,actor=ref1,target=org1)"
)


@pytest.fixture(scope="module")
def tokenizer():
    return Tokenizer.from_file(str(encoder_folder() / TOKENIZER))


@pytest.fixture
def examples(nlp, tokenizer):
    def made(passages):
        ours = nlp.pipe_names[nlp.pipe_names.index("newskg_model") :]
        with nlp.select_pipes(disable=ours):
            return list(make_examples(list(passages), nlp, Featurizer(tokenizer)))

    return made


def written(folder, *lines):
    (folder / "a.txt").write_text("\n".join(lines), encoding="utf-8")
    return corpora.own_passages(folder / "a.txt")


def target(example, first_word, link, second_word):
    starts = example.nodes[example.pairs, 0].tolist()
    return example.links[starts.index([first_word, second_word]), TARGET[link]]


def test_marks_become_offsets_in_the_plain_sentence():
    sentence = read_line(RESIGNED)
    assert sentence.text == "Norvik chairman Ada Quill said she had quit."
    [fact] = sentence.facts
    assert fact[:4] == ("LEADS", Mark(16, 25, "per"), Mark(0, 6, "org"), "ended")
    assert fact.attributes == (("role", Mark(7, 15, "office")),)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("[Ada|per1] and [Tom|per1]", "per1 marks two spans"),
        ("[Ada|person1]", "unknown type"),
        ("[Bank of [England|loc1]|org1]", "broken or nested"),
        ("[Ada|per1] ## LEADS(per1,org1)", "no span is marked org1"),
        ("[Ada|per1] of [Norvik|org1] ## LEADS(org1,per1)", "org1 must be one of: per, ref"),
        ("[Ada|per1] [died|t1] ## death(t1,actor=per1)", "death takes no 'actor'"),
        ("[Ada|per1] left on [Monday|date1]", "no fact or event uses date1"),
    ],
)
def test_a_faulty_line_is_refused_with_its_number_and_cause(tmp_path, line, cause):
    with pytest.raises(NewskgError, match=f"line 2: .*{cause}"):
        list(written(tmp_path, "# A comment", line))


def test_every_shipped_sentence_is_well_formed_and_every_label_has_many():
    files = sorted(SENTENCES.glob("*.txt"))
    sentences = [one for path in files for passage in corpora.own_passages(path) for one in passage]
    used = [name for one in sentences for _, name, _ in one.statuses]
    assert min(map(used.count, (*labels.RELATIONS, *labels.EVENT_KINDS))) > 100
    assert all("model-written" in path.read_text("utf-8").partition("\n")[0] for path in files)


def test_a_link_is_true_where_labelled_and_unknown_for_the_same_entity(tmp_path, examples):
    [example] = examples(written(tmp_path, RESIGNED))
    norvik, chairman, quill, she, quit = 0, 1, 2, 5, 7
    assert target(example, quill, "LEADS", norvik) == target(example, chairman, "of", norvik) == 1
    assert (
        target(example, quill, "WORKS_FOR", norvik) == target(example, quit, "actor", norvik) == 0
    )
    assert target(example, she, "LEADS", norvik) == target(example, quit, "actor", quill) == -1


def test_knowledgenet_says_nothing_about_properties_that_it_did_not_annotate(tmp_path, examples):
    ends = {"subject": (20, 27, "Siemens"), "object": (0, 8, "Tom Reed")}
    fact = {k: dict(zip(("start", "end", "text"), v, strict=True)) for k, v in ends.items()}
    line = {
        "text": "Tom Reed has set up Siemens in Munich.",
        "annotated_properties": ["FOUNDED_BY", "PLACE_OF_BIRTH"],
        "facts": [fact | {"property": "FOUNDED_BY", "offsets_ok": True}],
    }
    (tmp_path / "fold.jsonl").write_text(json.dumps(line))
    [example] = examples(corpora.knowledgenet_passages(tmp_path / "fold.jsonl"))
    assert target(example, 0, "FOUNDED", 5) == 1
    assert target(example, 0, "BORN_IN", 7) == 0
    assert target(example, 5, "BASED_IN", 7) == -1
    assert example.tags.all()


def test_a_docred_label_counts_only_in_the_sentence_that_is_its_evidence(tmp_path, examples):
    sentences = [["Reed", "was", "born", "in", "Leeds", "."], ["Reed", "left", "Leeds", "."]]
    places = {"PER": [(0, 0), (1, 0)], "LOC": [(0, 4), (1, 2)]}
    entities = [
        [{"type": kind, "sent_id": number, "pos": [word, word + 1]} for number, word in found]
        for kind, found in places.items()
    ]
    born = {"r": "P19", "h": 0, "t": 1, "evidence": [0]}
    line = json.dumps({"sents": sentences, "vertexSet": entities, "labels": [born]})
    (tmp_path / "docs.jsonl.gz").write_bytes(gzip.compress(line.encode()))
    first, second = examples(corpora.docred_passages(tmp_path / "docs.jsonl.gz"))
    assert (target(first, 0, "BORN_IN", 4), target(second, 0, "BORN_IN", 2)) == (1, -1)


def test_a_new_network_learns_a_sentence_by_heart(tmp_path, examples, nlp, tokenizer):
    [example] = examples(written(tmp_path, RESIGNED))
    network, random = initial_network(encoder_folder() / PRETRAINED), np.random.default_rng(0)
    network.encoder.requires_grad_(False)
    fit(network, [[example]] * 50, random)
    calibrate(network, [example], random)
    doc = nlp(read_line(RESIGNED).text)
    [[found]] = Predictor(network, tokenizer)([Request(doc, [(0, len(doc))])])
    [leads] = [
        fact for fact in found.facts if fact.relation == "LEADS" and fact.subject.type == "per"
    ]
    assert (leads.object, leads.status, leads.posts) == (
        (0, 1, "org"),
        "ended",
        ((1, 2, "office"),),
    )
    assert [event.kind for event in found.events] == ["departure"]
