"""The extraction model: its encoder, its decoding, and the shipped weights."""

import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from benchmarks.extraction_model import held_out_scores, held_out_sentences
from kg_build.model import labels
from kg_build.model.encoder import END_PIECE, START_PIECE, WIDTH, QuantizedLinear
from kg_build.model.files import PRETRAINED, TOKENIZER, WEIGHTS, encoder_folder
from kg_build.model.network import _node_positions, _paths, pairs_of
from kg_build.model.predictions import Node, Request
from kg_build.model.predictor import load_predictor
from kg_build.model.tagging import Tagged, certain, find_spans, vote_on_types
from kg_build.training.fitting import initial_network
from newsdata.errors import NewskgError
from tests.devices import on_each_device

TEXTS = [
    "Norvik chairman Ada Quill, who was born in Bergen, resigned on Monday.",
    "Siemens has agreed to buy Halden Freight for $40m.",
    "Tom Reed works for Barclays.",
    "Anna Lund lives in Leeds.",
]
TYPE = labels.NODE_TYPE


def predicted(predictor, docs, **options):
    return predictor([Request(doc, [(0, len(doc))]) for doc in docs], **options)


@pytest.fixture(scope="module")
def docs(nlp):
    return list(nlp.pipe(TEXTS))


def test_the_encoder_starts_as_the_hubs_model():
    """transformers' own BERT is the reference. Sentences of two lengths share one batch."""
    from transformers import BertModel

    folder = encoder_folder()
    encoder = initial_network(folder / PRETRAINED).encoder.eval()
    reference = BertModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2").eval()
    sentences = [[START_PIECE, *ids, END_PIECE] for ids in ([2000, 2100], [5000, 7], [9, 10, 11])]
    pieces = torch.tensor([piece for sentence in sentences for piece in sentence])
    positions = torch.cat([torch.arange(len(sentence)) for sentence in sentences])
    with torch.no_grad():
        ours = encoder(pieces, positions, torch.zeros(len(pieces), WIDTH), [(2, 4), (1, 5)])
        theirs = [reference(torch.tensor([ids])).last_hidden_state[0] for ids in sentences]
    torch.testing.assert_close(ours, torch.cat(theirs), atol=1e-4, rtol=1e-4)


def test_a_quantized_row_is_close_and_ignores_the_other_rows():
    torch.manual_seed(0)
    layer, rows = torch.nn.Linear(64, 32), torch.randn(4, 64)
    rows[0] *= 1_000
    with torch.no_grad():
        quantized = QuantizedLinear(layer)
        torch.testing.assert_close(quantized(rows)[1:], layer(rows)[1:], atol=0.05, rtol=0)
        assert torch.equal(quantized(rows)[1:2], quantized(rows[1:2]))


def test_a_text_gives_the_same_alone_and_among_others(docs):
    predictor = load_predictor(None, "auto")
    for doc, [together] in zip(docs, predicted(predictor, docs), strict=True):
        [[alone]] = predicted(predictor, [doc])
        assert alone.spans == pytest.approx(together.spans, abs=1e-4)
        assert [fact[:4] for fact in alone.facts] == [fact[:4] for fact in together.facts]
        confidences = [fact.confidence for fact in together.facts]
        assert [fact.confidence for fact in alone.facts] == pytest.approx(confidences, abs=1e-4)
        assert confidences


def test_a_given_span_keeps_its_bounds_and_type(docs):
    given = Node(0, 3, "work")
    [[found]] = load_predictor(None, "auto")([Request(docs[2], [(0, len(docs[2]))], (given,))])
    assert list(found.spans) == [given, Node(4, 5, "org")]


def test_the_weights_are_small_and_reach_their_scores_on_sentences_kept_out_of_training(nlp):
    assert WEIGHTS.stat().st_size < 30_000_000
    scores = held_out_scores(nlp, held_out_sentences()[::4])
    assert scores["names"].f1 > 0.85
    assert scores["facts"].f1 > 0.6
    assert scores["events"].f1 > 0.5


def test_the_path_between_two_nodes_goes_up_to_their_common_ancestor_and_down():
    # Quill(0) works(1) for(2) big(3) Norvik(4) today(5)
    parents = torch.tensor([[1, 1, 1, 4, 2, 1]])
    sentence, starts, ends = torch.tensor([[0, 0], [0, 3], [1, 5]])
    sides, above, depths = _node_positions(parents, sentence, starts, ends)
    assert sides.tolist() == [[2, 3, 4, 4, 4, 4], [0, 0, 1, 2, 2, 3]]
    *_, places = _paths(above[:1], above[1:], depths, parents)
    assert places.tolist() == [[1, 3, 2, 4, 2, 4]]


def test_only_nodes_that_a_link_could_join_are_paired():
    kinds = "per", "date", "death"
    nodes = np.array([(word, word + 1, TYPE[kind]) for word, kind in enumerate(kinds)])
    assert pairs_of(nodes).tolist() == [[1, 0], [2, 0], [2, 1], [2, 2]]


def tags(*words):
    """Each word is {tag: probability}, with tags such as "O", "B-per" and "I-org"."""
    rows = np.zeros((len(words), labels.TAGS), np.float32)
    for row, word in zip(rows, words, strict=True):
        for tag, chance in word.items():
            row[0 if tag == "O" else 1 + 2 * TYPE[tag[2:]] + (tag[0] == "I")] = chance
    return rows


def test_words_that_disagree_on_a_names_type_still_make_one_name():
    sentence = tags(
        {"B-role": 1.0},
        {"I-per": 0.6, "I-org": 0.4},
        {"I-per": 0.1, "I-org": 0.9},
        {"B-org": 0.4, "B-loc": 0.3, "O": 0.3},
        {"O": 1.0},
    )
    found = find_spans(sentence, np.array([False] * 4 + [True]), [])
    spans = [(span.start, span.end, labels.NODE_TYPES[span.type]) for span in found]
    assert spans == [(0, 1, "role"), (1, 3, "org"), (3, 4, "org"), (4, 5, "ref")]


def unsure(**chances):
    span = Tagged(0, 1, np.zeros(len(TYPE), np.float32))
    span.chances[[TYPE[kind] for kind in chances]] = list(chances.values())
    return span


def test_a_full_name_decides_an_unsure_surname_but_not_a_sure_one():
    headline, country = unsure(team=0.8, per=0.2), unsure(loc=0.999, per=0.001)
    full = ("Lena", "Jordan"), certain(0, 2, TYPE["per"])
    vote_on_types([(("Jordan",), headline), full])
    vote_on_types([(("Jordan",), country), full])
    assert (headline.type, country.type) == (TYPE["per"], TYPE["loc"])


def test_an_article_may_use_one_name_for_a_team_and_for_its_country():
    country, teams = unsure(loc=0.6, team=0.4), [unsure(team=1.0) for _ in range(5)]
    vote_on_types([(("Wales",), span) for span in (country, *teams)])
    assert country.type == TYPE["loc"]


def test_a_folder_without_the_right_encoder_is_refused(tmp_path):
    with pytest.raises(NewskgError, match=r"has no model\.safetensors"):
        load_predictor(str(tmp_path))
    shutil.copy(encoder_folder() / TOKENIZER, tmp_path)
    save_file({"embeddings.word_embeddings.weight": torch.ones(9, WIDTH)}, tmp_path / PRETRAINED)
    with pytest.raises(NewskgError, match="is not from sentence-transformers/all-MiniLM-L6-v2"):
        load_predictor(str(tmp_path))


def test_a_gpu_that_does_not_work_is_an_error_only_if_it_was_asked_for(monkeypatch, docs, caplog):
    """The failure is simulated."""

    def fail(*_, **__):
        raise RuntimeError("CUDA error: out of memory")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr("kg_build.model.predictor._try_gpu", fail)
    with pytest.raises(NewskgError, match="no GPU works: CUDA error: out of memory"):
        load_predictor.__wrapped__(None, "cuda")
    [[found]] = predicted(load_predictor.__wrapped__(None, "auto"), docs[2:3])
    assert "runs on the CPU" in caplog.text
    assert list(found.spans) == [Node(0, 2, "per"), Node(4, 5, "org")]


@on_each_device
def test_each_device_finds_the_facts_and_gives_the_vectors(docs, device):
    predictor = load_predictor.__wrapped__(None, device)
    [[job], [home]] = predicted(predictor, docs[2:], with_vectors=True)
    person, other = Node(0, 2, "per"), (4, 5)
    for one, relation, kind in ((job, "WORKS_FOR", "org"), (home, "LIVES_IN", "loc")):
        sure = [fact[:4] for fact in one.facts if fact.confidence > 0.7]
        assert sure == [(relation, person, Node(*other, kind), "asserted")]
        assert one.vectors.states.shape == one.vectors.embeddings.shape == (6, WIDTH)
        assert one.vectors.pairs[person, Node(*other, kind)].shape == (WIDTH,)
