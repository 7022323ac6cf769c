"""Where a network runs."""

import re
from typing import TYPE_CHECKING

from newsdata.errors import NewskgError, unknown

if TYPE_CHECKING:
    import torch


def check_device(name: str) -> None:
    """Refuse a name that is no device's, without the cost of importing torch."""
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise unknown("device", name, ["auto", "cpu", "cuda", "cuda:0"])


def choose_device(name: str) -> "torch.device":
    """`auto` is CUDA when there is a GPU, and otherwise the CPU."""
    import torch

    check_device(name)
    count = torch.cuda.device_count() if name != "cpu" and torch.cuda.is_available() else 0
    device = torch.device(("cuda" if count else "cpu") if name == "auto" else name)
    if device.type == "cuda" and (device.index or 0) >= count:
        raise NewskgError(
            f"There is no device '{name}': torch sees {count} CUDA devices. Use `--device auto`, "
            "or check the driver and that torch is a CUDA build."
        )
    return device
