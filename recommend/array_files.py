"""Arrays that a feed keeps between starts. They are memory-mapped, so processes share them.

A file's name has a digest of what its arrays were made from. The files are derived from readers'
histories and articles' texts, so every removal deletes the whole folder.
"""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from newsdata.files import replacing

FOLDER = "feed"
HEADER_LENGTH_BYTES = 8


def array_file(cache: Path, kind: str, key: str) -> Path:
    return cache / FOLDER / f"{kind}-{key}.safetensors"


def map_arrays(path: Path) -> dict[str, np.ndarray] | None:
    """None if the file is missing or damaged. A write to an array stays in this process."""
    with suppress(OSError, ValueError, SafetensorError), safe_open(path, "numpy") as checked:
        # safetensors has checked the header, but it would copy the arrays.
        data = np.asarray(np.memmap(path, np.uint8, "c"))
        start = HEADER_LENGTH_BYTES + int(data[:HEADER_LENGTH_BYTES].view("<u8")[0])
        header, arrays = json.loads(data[HEADER_LENGTH_BYTES:start].tobytes()), {}
        for name in checked.keys():  # noqa: SIM118
            first, end = header[name]["data_offsets"]
            kind = _dtype(header[name]["dtype"])
            arrays[name] = (
                data[start + first : start + end].view(kind).reshape(header[name]["shape"])
            )
        return arrays
    return None


def write_arrays(path: Path, arrays: dict[str, np.ndarray], kept: int) -> None:
    """Of the files of its kind, the `kept` latest stay."""
    with replacing(path) as draft:
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, draft)
    alike = path.parent.glob(f"{path.name.partition('-')[0]}-*")
    for old in sorted(alike, key=lambda file: -file.stat().st_mtime_ns)[kept:]:
        old.unlink()


def _dtype(name: str) -> np.dtype:
    """From safetensors' name, such as `F32`."""
    return np.dtype(bool if name == "BOOL" else f"<{name[0].lower()}{int(name[1:]) // 8}")
