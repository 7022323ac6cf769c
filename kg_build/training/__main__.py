"""Train the extraction model, and write its weights. docs/extraction-model.md has the data."""

import argparse
import logging
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer

from kg_build.model.features import Featurizer
from kg_build.model.files import ENCODER, PRETRAINED, TOKENIZER, WEIGHTS, encoder_folder
from kg_build.rules import Rules
from kg_build.spacy_pipelines import load_mention_pipeline
from kg_build.training import corpora
from kg_build.training.corpora import is_held_out
from kg_build.training.examples import make_examples
from kg_build.training.fitting import calibrate, fit, initial_network
from kg_build.training.markup import SENTENCES
from kg_build.training.targets import Example
from newsdata.settings import ExtractionSettings

log = logging.getLogger(__name__)

# Wikipedia is far from news, so each epoch takes only this share of it.
DOCRED_SHARE = 0.25
# Files with this prefix hold the hard cases. They join for the second half of the epochs.
HARD = "hard-"


def main() -> None:
    parser = argparse.ArgumentParser("python -m kg_build.training", description=__doc__)
    parser.add_argument("--knowledgenet", type=Path, nargs="+", default=[], metavar="FOLD")
    parser.add_argument("--docred", type=Path, metavar="FILE", help="gzipped JSON lines")
    parser.add_argument("--sentences", type=Path, default=SENTENCES, metavar="FOLDER")
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    torch.manual_seed(arguments.seed)
    # Tiny attention weights are otherwise denormal numbers, on which a CPU is many times slower.
    torch.set_flush_denormal(True)
    random = np.random.default_rng(arguments.seed)

    folder = encoder_folder()
    nlp = load_mention_pipeline("en", ExtractionSettings(), Rules())
    featurizer = Featurizer(Tokenizer.from_file(str(folder / TOKENIZER)))

    def examples(passages: list[corpora.Passage]) -> list[Example]:
        return list(make_examples(passages, nlp, featurizer))

    own: list[Example] = []
    hard: list[Example] = []
    held_out: list[Example] = []
    for path in sorted(arguments.sentences.glob("*.txt")):
        passages = list(corpora.own_passages(path))
        held_out += examples([passage for passage in passages if is_held_out(passage)])
        trained = examples([passage for passage in passages if not is_held_out(passage)])
        (hard if path.name.startswith(HARD) else own).extend(trained)
    web = examples([p for f in arguments.knowledgenet for p in corpora.knowledgenet_passages(f)])
    wikipedia = (
        examples(list(corpora.docred_passages(arguments.docred))) if arguments.docred else []
    )
    counts = map(len, (own + hard, held_out, web, wikipedia))
    log.info("Sentences: %d own, %d held out, %d of KnowledgeNet, %d of Re-DocRED", *counts)

    turns = np.array_split(random.permutation(len(wikipedia)), round(1 / DOCRED_SHARE))
    epochs = []
    for epoch in range(arguments.epochs):
        sample = [wikipedia[number] for number in turns[epoch % len(turns)]]
        epochs.append(own + (hard if epoch >= arguments.epochs // 2 else []) + web + sample)
    network = initial_network(folder / PRETRAINED).to(
        "cuda" if torch.cuda.is_available() else "cpu"
    )
    fit(network, epochs, random)
    calibrate(network, held_out, random)
    tensors = {name: tensor.half().cpu() for name, tensor in network.state_dict().items()}
    save_file(tensors, arguments.output, {"encoder": ENCODER})


if __name__ == "__main__":
    main()
