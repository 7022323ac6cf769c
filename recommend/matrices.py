"""Sparse matrices and L2 normalisation. They need scipy, which `ragged` may not import."""

import numpy as np
from scipy import sparse

from recommend.ragged import Ragged, spans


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


def summed(matrix: sparse.csr_array, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted sum of some rows, dense."""
    cells, lengths = _cells(matrix, rows)
    total = np.zeros(matrix.shape[1], dtype=np.float32)
    values = (matrix.data[cells] * weights.repeat(lengths)).astype(np.float32)
    np.add.at(total, matrix.indices[cells], values)
    return total


def row_products(
    matrix: sparse.csr_array, rows: np.ndarray, *vectors: np.ndarray
) -> list[np.ndarray]:
    """`matrix[rows] @ vector` for each dense vector. For few rows it is quicker than scipy."""
    cells, lengths = _cells(matrix, rows)
    columns, values = matrix.indices[cells].astype(np.intp), matrix.data[cells]
    owners = np.arange(len(rows)).repeat(lengths)
    return [np.bincount(owners, vector[columns] * values, len(rows)) for vector in vectors]


def _cells(matrix: sparse.csr_array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts = matrix.indptr[rows]
    lengths = matrix.indptr[rows + 1] - starts
    return spans(starts, lengths), lengths
