"""Count matrices and L2 normalisation. They need scipy, which `ragged` may not import."""

import numpy as np
from scipy import sparse

from recommend.ragged import Ragged


def count_matrix(items: Ragged, width: int) -> sparse.csr_array:
    """[rows, width]: how often each row holds each item."""
    ones = np.ones(len(items.values), dtype=np.float32)
    ends = np.append(0, np.cumsum(items.lengths))
    return sparse.csr_array((ones, items.values.copy(), ends), shape=(len(items), width))


def normalize_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Scale each row of a sparse matrix to unit length. A row of zeros stays zero."""
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    return sparse.csr_array(matrix * (1 / np.maximum(lengths, 1e-9))[:, None])


def normalize(vectors: np.ndarray) -> np.ndarray:
    """Scale dense vectors to unit length along the last axis. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
