"""A training step of `pad-mpfn` and `fusion` on a GPU, and all networks' scores beside the CPU's.

benchmarks/gpu.py has the method, and runs by itself on a bare node. With no GPU, both are
unmeasured.
"""

from collections.abc import Iterator

import torch

from benchmarks.bench import Bench
from benchmarks.gpu import TARGET_MS, TOLERANCE, timings
from benchmarks.results import Figure


def measure(bench: Bench) -> Iterator[Figure]:
    if not torch.cuda.is_available():
        for model in ("pad-mpfn", "fusion"):
            yield _step(model, None, "torch sees no GPU")
        return
    for timing in timings(torch.device("cuda"), bench.scaled(200)):
        detail = f"{timing.device}; {timing.steps} steps on simulated arrays"
        if timing.target_ms:
            paper = "PAD-MPFN's paper takes 1,200 ms"
            yield _step(timing.model, timing.ms_per_batch, f"{detail}; {paper}")
        else:
            detail += f"; {timing.ms_per_batch:g} ms for {timing.batch}"
        work, unit = f"{timing.model}: GPU's scores off the CPU's", "deviations"
        yield Figure(work, timing.score_gap, unit, "at most", TOLERANCE, detail)


def _step(model: str, ms: float | None, detail: str) -> Figure:
    return Figure(f"{model}: a batch of 32 on a GPU", ms, "ms", "at most", TARGET_MS, detail)
