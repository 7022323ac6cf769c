"""The hardware that a model runs on: choosing a GPU, falling back to the CPU, using all cores.

torch is slow to import, so only the functions that need it import it.
"""

import logging
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from threadpoolctl import threadpool_limits

from newsdata.errors import NewskgError, unknown

if TYPE_CHECKING:
    import torch

logger = logging.getLogger(__name__)

Part = TypeVar("Part")
Result = TypeVar("Result")

# torch raises a plain RuntimeError for the failures of cuBLAS, cuDNN and the driver.
GPU_MESSAGE = re.compile(r"CUDA (driver )?error|cuDNN|CUBLAS_STATUS|CUSPARSE_STATUS")


def check_device(name: str) -> None:
    """Refuse an invalid device name, without importing torch."""
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise unknown("device", name, ["auto", "cpu", "cuda", "cuda:0"])


def require_device(name: str) -> None:
    """Refuse a GPU that was named but cannot be used. `auto` and `cpu` do not import torch."""
    if name not in ("auto", "cpu"):
        choose_device(name)


def choose_device(name: str) -> "torch.device":
    """`auto` is CUDA when there is a GPU that works, and otherwise the CPU."""
    import torch

    check_device(name)
    count = torch.cuda.device_count() if name != "cpu" and torch.cuda.is_available() else 0
    device = torch.device(("cuda" if count else "cpu") if name == "auto" else name)
    if device.type == "cuda" and (device.index or 0) >= count:
        raise NewskgError(
            f"There is no device '{name}': torch sees {count} CUDA devices. Use `--device auto`, "
            "or check the driver and that torch is a CUDA build."
        )
    return torch.device(_probe_gpu(name)) if device.type == "cuda" else device


def with_cpu_fallback(device: str, work: Callable[[str], Result]) -> Result:
    """Call `work` with the device. If that is `auto` and the GPU fails, retry on the CPU."""
    try:
        return work(device)
    except Exception as error:
        if device == "cpu" or not is_gpu_error(error):
            raise
        _raise_or_warn(device, error)
    # Retry outside the `except` block, so that the failed attempt's tensors are freed.
    return work("cpu")


def is_gpu_error(error: Exception) -> bool:
    """Whether the GPU caused the error, as when it is full or too old, and not the model."""
    if (torch := sys.modules.get("torch")) is None:
        return False
    kinds = torch.OutOfMemoryError, torch.AcceleratorError, torch.cuda.DeferredCudaCallError
    return isinstance(error, kinds) or (
        isinstance(error, RuntimeError) and GPU_MESSAGE.search(str(error)) is not None
    )


def parallel_map(work: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    """Map `work` over `parts`, with a thread for each core that torch may use.

    This suits work that mixes numpy, which uses one core, with torch, which uses all. Meanwhile the
    libraries' own thread pools are limited to one thread, so that they do not compete.
    """
    import torch

    def use_one_thread() -> None:
        # OpenMP's limit is set for each thread, and torch resets it in every new thread.
        torch.set_num_threads(1)
        threadpool_limits(1, "openmp")

    cores = torch.get_num_threads()
    if min(cores, len(parts)) < 2:
        return [work(part) for part in parts]
    try:
        with threadpool_limits(1), ThreadPoolExecutor(cores, initializer=use_one_thread) as pool:
            return list(pool.map(work, parts))
    finally:
        torch.set_num_threads(cores)


@cache
def _probe_gpu(name: str) -> str:
    """The GPU's name if it can run a small layer. If it cannot, `auto` gives "cpu".

    torch reports a GPU that is too old or full as available, and fails only when it is used.
    """
    import torch

    gpu = "cuda" if name == "auto" else name
    try:
        # torch prints a long warning about an old GPU. Our message gives the cause in one line.
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(1, 8, 8, device=gpu)
            # This needs torch's own kernels, cuBLAS and cuDNN, each of which can fail alone.
            torch.nn.functional.conv1d(ones @ ones, ones).sum().item()
    except Exception as error:
        _raise_or_warn(name, error)
        return "cpu"
    return gpu


def _raise_or_warn(device: str, error: Exception) -> None:
    """Report a GPU's failure. Only `auto` may fall back to the CPU; a named device raises."""
    cause = (str(error).strip() or type(error).__name__).splitlines()[0].split(". ")[0].rstrip(".")
    if device != "auto":
        raise NewskgError(
            f"The GPU cannot be used ({cause}). Free its memory, install a build of torch that "
            "supports it, or use `--device cpu`."
        ) from None
    logger.warning("The GPU cannot be used (%s), so this runs on the CPU.", cause)
