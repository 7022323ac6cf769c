"""Translation vectors of a graph, kept on disk under a digest of what they were fitted to."""

import hashlib
from pathlib import Path

import numpy as np
from safetensors.torch import load, save

from encoders.translation import Translation, TranslationConfig, fit_translation
from newsdata.files import replacing
from newsdata.progress import task


def cached_translation(
    triples: np.ndarray, entities: int, relations: int, config: TranslationConfig, cache: Path
) -> Translation:
    """The vectors of these triples. Fitting new ones deletes the same method's older file."""
    digest = hashlib.sha256(repr((entities, relations, config)).encode() + triples.tobytes())
    path = cache / f"{config.method}-{digest.hexdigest()[:16]}.safetensors"
    try:
        return Translation(**load(path.read_bytes()))
    except FileNotFoundError:
        pass
    with task("Fitting entity vectors", config.epochs_for(len(triples))) as advance:
        model = fit_translation(triples, entities, relations, config, on_epoch=lambda _: advance(1))
    for old in cache.glob(f"{config.method}-*.safetensors"):
        old.unlink(missing_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(save({name: v for name, v in vars(model).items() if v is not None}))
    return model
