"""Running the trained network on sentences: on a GPU if there is one, or quantized on the CPU."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer

from kg_build.model import labels
from kg_build.model.decoding import PairProbabilities, add_links, find_spans, find_triggers
from kg_build.model.features import Featurizer, Sentence
from kg_build.model.files import PRETRAINED, TOKENIZER, WEIGHTS, encoder_folder
from kg_build.model.network import ALLOWED_LINKS, Network, pairs_of
from kg_build.model.predictions import Node, Prediction, Request

# In word pieces. A CPU is quickest while a batch fits its cache.
BATCH_PIECES = {"cpu": 1_000, "cuda": 16_000}


class _Job(NamedTuple):
    sentence: Sentence
    given: list[Node]
    prediction: Prediction


class Predictor:
    def __init__(self, network: Network, tokenizer: Tokenizer) -> None:
        self._network = network.eval()
        self._featurizer = Featurizer(tokenizer)
        slope, intercept = network.calibration.tolist()
        self._calibration = slope, intercept

    def __call__(
        self, requests: list[Request], pair_vectors: bool = False
    ) -> list[list[Prediction]]:
        """A Prediction for each sentence of each request. None depends on the other sentences."""
        results, jobs = [], []
        for doc, ranges, given in requests:
            results.append([Prediction(start, end) for start, end in ranges])
            for sentence, prediction in zip(
                self._featurizer(doc, ranges), results[-1], strict=True
            ):
                inside = [n for n in given if prediction.start <= n.start < prediction.end]
                jobs.append(_Job(sentence, inside, prediction))
        with torch.inference_mode():
            for batch in _batches(jobs, BATCH_PIECES[self._network.calibration.device.type]):
                self._predict(batch, pair_vectors)
        return results

    def _predict(self, jobs: list[_Job], pair_vectors: bool) -> None:
        words = self._network.encode([job.sentence for job in jobs])
        tag_logits, kind_logits = self._network.tag(words)
        cuts = np.cumsum([len(job.sentence.tokens) for job in jobs[:-1]], dtype=int)
        tags = np.split(tag_logits.softmax(dim=1).cpu().numpy(), cuts)
        kinds = np.split(kind_logits.sigmoid().cpu().numpy(), cuts)
        found = []
        for (sentence, given, _), its_tags, its_kinds in zip(jobs, tags, kinds, strict=True):
            fixed = [
                (*np.searchsorted(sentence.tokens, node[:2]).tolist(), labels.NODE_TYPE[node.type])
                for node in given
            ]
            spans = find_spans(its_tags, sentence.is_pronoun, [s for s in fixed if s[0] < s[1]])
            found.append(dict(sorted((spans | find_triggers(its_kinds)).items())))
        arrays = [np.array(list(spans), np.int64).reshape(-1, 3) for spans in found]
        pairs = [pairs_of(nodes) for nodes in arrays]
        if any(map(len, pairs)):
            scores = self._network.pairs(words, arrays, pairs)
            parts = scores.links.sigmoid(), scores.fact_status.softmax(2), scores.event_status
            outputs = [part.cpu().numpy() for part in (*parts, scores.vectors)]
        first = 0
        for job, spans, array, its_pairs in zip(jobs, found, arrays, pairs, strict=True):
            tokens, prediction = job.sentence.tokens.tolist(), job.prediction
            nodes = [Node(tokens[a], tokens[b - 1] + 1, labels.NODE_TYPES[t]) for a, b, t in spans]
            chances = list(spans.values())
            prediction.spans = {
                node: chance
                for node, chance in zip(nodes, chances, strict=True)
                if node.type in labels.SPAN_TYPES
            }
            if not len(its_pairs):
                continue
            rows = slice(first, first := first + len(its_pairs))
            links, fact_status, event_status, vectors = (output[rows] for output in outputs)
            links = links * ALLOWED_LINKS[tuple(array[its_pairs.T, 2])]
            probabilities = PairProbabilities(its_pairs, links, fact_status, event_status)
            add_links(prediction, nodes, chances, probabilities, self._calibration)
            if pair_vectors:
                prediction.pair_vectors = {
                    (nodes[a], nodes[b]): vector
                    for (a, b), vector in zip(its_pairs.tolist(), vectors, strict=True)
                    if nodes[a].type in labels.PARTIES and nodes[b].type in labels.PARTIES
                }


def _batches(jobs: list[_Job], most_pieces: int) -> Iterator[list[_Job]]:
    batch: list[_Job] = []
    pieces = 0
    for job in sorted(jobs, key=lambda job: len(job.sentence.pieces)):
        batch.append(job)
        pieces += len(job.sentence.pieces) + 2
        if pieces >= most_pieces:
            yield batch
            batch, pieces = [], 0
    if batch:
        yield batch


@lru_cache(1)
def load_predictor(
    encoder: str | None = None, device: str = "auto", weights: Path = WEIGHTS
) -> Predictor:
    """`encoder` is a folder with a copy of the hub's files. `device` is `auto`, `cpu` or `cuda`."""
    folder = encoder_folder(encoder)
    # The layers' random initial values would only be overwritten.
    with torch.device("meta"):
        network = Network(folder / PRETRAINED)
    tensors = {name: tensor.float() for name, tensor in load_file(weights).items()}
    network.load_state_dict(tensors, assign=True)
    if device == "cuda" or (device == "auto" and torch.cuda.is_available()):
        network.cuda()
    else:
        network.encoder.quantize()
    return Predictor(network, Tokenizer.from_file(str(folder / TOKENIZER)))
