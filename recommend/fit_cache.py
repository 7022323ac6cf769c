"""Vectors that are slow to fit and the same for every model, kept in the workspace's cache."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from newsdata.files import replacing

Arrays = dict[str, np.ndarray]

# Every new article changes the inputs, so older entries would pile up unused.
KEPT = 12


def fingerprint(*inputs: object) -> str:
    """Of arrays, of plain values whose `repr` says all about them, and of dataclasses of both."""
    digest = hashlib.blake2b(digest_size=12)
    for value in inputs:
        if isinstance(value, np.ndarray):
            digest.update(f"{value.dtype}{value.shape}".encode())
            digest.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        elif is_dataclass(value):
            digest.update(fingerprint(*(getattr(value, f.name) for f in fields(value))).encode())
        else:
            digest.update(f"{value!r}\n".encode())
    return digest.hexdigest()


def fitted_once(folder: Path, key: str, fit: Callable[[], Arrays], kept: int = KEPT) -> Arrays:
    """What `fit` gave for this key before, or gives now."""
    path = folder / f"{key}.safetensors"
    with suppress(OSError, SafetensorError):
        arrays = load_file(path)
        path.touch()
        return arrays
    arrays = {name: np.ascontiguousarray(array) for name, array in fit().items()}
    with replacing(path) as draft:
        save_file(arrays, draft)
    for unused in sorted(folder.glob("*.safetensors"), key=lambda p: -p.stat().st_mtime)[kept:]:
        unused.unlink()
    return arrays
