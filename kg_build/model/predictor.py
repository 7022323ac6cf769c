"""Running the trained network on sentences: on a GPU if there is one, or quantized on the CPU."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer

from kg_build.model import inference, labels
from kg_build.model.decoding import PairProbabilities, add_links
from kg_build.model.encoder import word_embeddings
from kg_build.model.features import Featurizer
from kg_build.model.files import PRETRAINED, TOKENIZER, WEIGHTS, encoder_folder
from kg_build.model.inputs import Sentence
from kg_build.model.network import ALLOWED_LINKS, Network, Words, pairs_of, send
from kg_build.model.predictions import Node, Prediction, Request, Vectors
from kg_build.model.tagging import Tagged, certain, find_spans, find_triggers, vote_on_types
from newsdata.errors import NewskgError

log = logging.getLogger(__name__)

# Half a gigabyte, which is about what a batch needs.
GPU_TRIAL_NUMBERS = 1 << 27


@dataclass
class _Job:
    """One sentence on its way through the network."""

    sentence: Sentence
    given: list[Node]
    prediction: Prediction
    tagged: list[Tagged] = field(default_factory=list)


class Predictor:
    def __init__(self, network: Network, tokenizer: Tokenizer) -> None:
        self._network = network.eval()
        self._featurizer = Featurizer(tokenizer)
        slope, intercept = network.calibration.tolist()
        self._calibration = slope, intercept

    @torch.inference_mode()
    def __call__(
        self, requests: list[Request], with_vectors: bool = False
    ) -> list[list[Prediction]]:
        """A Prediction for each sentence of each request. No request affects another's result."""
        by_request = [self._jobs(request) for request in requests]
        every = [job for jobs in by_request for job in jobs]
        numbers = inference.batches([job.sentence for job in every], self._network.device)
        batches = [[every[number] for number in batch] for batch in numbers]
        encoded = [self._tag(batch) for batch in batches]
        for request, jobs in zip(requests, by_request, strict=True):
            vote_on_types(list(_names(request, jobs)))
        for batch, words in zip(batches, encoded, strict=True):
            if with_vectors:
                self._add_vectors(batch, words)
            self._link(batch, words, with_vectors)
        return [[job.prediction for job in jobs] for jobs in by_request]

    def _jobs(self, request: Request) -> list[_Job]:
        doc, ranges, given = request
        return [
            _Job(sentence, [n for n in given if start <= n.start < end], Prediction(start, end))
            for sentence, (start, end) in zip(self._featurizer(doc, ranges), ranges, strict=True)
        ]

    def _tag(self, jobs: list[_Job]) -> Words:
        words, (tags, kinds) = inference.tag(self._network, [job.sentence for job in jobs])
        for job, its_tags, its_kinds in zip(jobs, tags, kinds, strict=True):
            given = []
            for node in job.given:
                start, end = np.searchsorted(job.sentence.tokens, node[:2]).tolist()
                given += [certain(start, end, labels.NODE_TYPE[node.type])] if start < end else []
            spans = find_spans(its_tags, job.sentence.is_pronoun, given) + find_triggers(its_kinds)
            job.tagged = sorted(spans, key=lambda span: (span.start, span.end, span.type))
        return words

    def _link(self, jobs: list[_Job], words: Words, with_vectors: bool) -> None:
        arrays = [
            np.array([(s.start, s.end, s.type) for s in job.tagged], np.int64).reshape(-1, 3)
            for job in jobs
        ]
        pairs = [pairs_of(nodes) for nodes in arrays]
        if any(map(len, pairs)):
            scores = inference.score_pairs(self._network, words, arrays, pairs)
            hidden = scores.hidden.cpu().numpy() if with_vectors else np.empty(0)
        first = 0
        for job, array, its_pairs in zip(jobs, arrays, pairs, strict=True):
            tokens, prediction = job.sentence.tokens.tolist(), job.prediction
            nodes = [
                Node(tokens[start], tokens[end - 1] + 1, labels.NODE_TYPES[kind])
                for start, end, kind in array.tolist()
            ]
            chances = [float(span.chances.max()) for span in job.tagged]
            prediction.spans = {
                node: chance
                for node, chance in zip(nodes, chances, strict=True)
                if node.type in labels.SPAN_TYPES
            }
            if not len(its_pairs):
                continue
            rows = slice(first, first := first + len(its_pairs))
            links, fact_status, event_status = (output[rows] for output in scores[:3])
            links = links * ALLOWED_LINKS[tuple(array[its_pairs.T, 2])]
            probabilities = PairProbabilities(its_pairs, links, fact_status, event_status)
            add_links(prediction, nodes, chances, probabilities, self._calibration)
            if prediction.vectors is not None:
                prediction.vectors.pairs.update(
                    ((nodes[a], nodes[b]), vector)
                    for (a, b), vector in zip(its_pairs.tolist(), hidden[rows], strict=True)
                    if nodes[a].type in labels.PARTIES and nodes[b].type in labels.PARTIES
                )

    def _add_vectors(self, jobs: list[_Job], words: Words) -> None:
        sentences = [job.sentence for job in jobs]
        firsts = [one.pieces[np.cumsum(one.piece_counts) - one.piece_counts] for one in sentences]
        alone = self._network.encoder.words[send(np.concatenate(firsts), self._network.device)]
        padded = (part.cpu().numpy() for part in (words.states, words.grid.padded(alone)))
        for job, states, embeddings in zip(jobs, *padded, strict=True):
            tokens, count = job.sentence.tokens, len(job.sentence.tokens)
            job.prediction.vectors = Vectors(tokens, states[:count], embeddings[:count], {})


def _names(request: Request, jobs: list[_Job]) -> Iterator[tuple[tuple[str, ...], Tagged]]:
    for job in jobs:
        for span in job.tagged:
            if span.type < len(labels.NAMES):
                tokens = job.sentence.tokens[span.start : span.end].tolist()
                yield tuple(request.doc[index].text for index in tokens), span


@lru_cache(1)
def load_predictor(
    encoder: str | None = None, device: str = "auto", weights: Path = WEIGHTS
) -> Predictor:
    """`encoder` is a folder with a copy of the hub's files. `device` is `auto`, `cpu` or `cuda`."""
    folder = encoder_folder(encoder)
    network = inference.trained_network(word_embeddings(folder / PRETRAINED), weights)
    inference.place(network, torch.device("cuda" if _uses_gpu(device) else "cpu"))
    return Predictor(network, Tokenizer.from_file(str(folder / TOKENIZER)))


def _uses_gpu(device: str) -> bool:
    if device == "cpu" or (device == "auto" and not torch.cuda.is_available()):
        return False
    try:
        _try_gpu()
    except (RuntimeError, AssertionError) as error:
        cause = str(error).strip().splitlines()[0]
        if device == "cuda":
            raise NewskgError(f"extraction.device is cuda, but no GPU works: {cause}") from None
        log.warning("Extraction runs on the CPU, because the GPU does not work: %s", cause)
        return False
    return True


def _try_gpu() -> None:
    """A GPU that is full, or too old for this torch, fails only when it is used."""
    torch.ones(GPU_TRIAL_NUMBERS, device="cuda").sum().item()
