"""What the tests of devices share. Each runs on the CPU too, and only its CUDA case may skip."""

from contextlib import contextmanager

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
on_each_device = pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=[pytest.mark.gpu, needs_cuda])]
)

aten = torch.ops.aten
WAITING = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
INDEXING = {aten.index.Tensor, aten.index_put.default, aten.index_put_.default}


class Operations(TorchDispatchMode):
    """Finds the operations that would make the host wait for a GPU, and those that mix devices.

    CUDA refuses most mixes. It accepts an index that is on the CPU, but waits to copy it.
    """

    def __init__(self, host=None):
        """`host` is a tensor that belongs on the CPU, such as the steps of a PackedSequence."""
        super().__init__()
        self.host = None if host is None else host.untyped_storage().data_ptr()
        self.waiting, self.mixed = set(), set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [one for one in tree_leaves((args, kwargs)) if isinstance(one, torch.Tensor)]
        if any(one.is_cpu and one.untyped_storage().data_ptr() == self.host for one in tensors):
            return operation(*args, **kwargs or {})
        if len({tensor.device for tensor in tensors if tensor.ndim}) > 1:
            self.mixed.add(str(operation))
        if operation in INDEXING:
            if any(index is not None and index.dtype == torch.bool for index in args[1]):
                self.waiting.add(f"{operation} by a mask")
        elif WAITING & set(operation.tags):
            self.waiting.add(str(operation))
        return operation(*args, **kwargs or {})


@contextmanager
def never_waiting(device, host=None):
    """Fail if the block waits for the device. The CPU fails where a GPU would have to wait."""
    if device == "cuda":
        torch.cuda.set_sync_debug_mode("error")
        try:
            yield
        finally:
            torch.cuda.set_sync_debug_mode("default")
    else:
        with Operations(host) as operations:
            yield
        assert operations.waiting == set()


@contextmanager
def never_mixing(host=None):
    """For the meta device, which takes a GPU's branches, and has no values to read back."""
    with Operations(host) as operations:
        yield
    assert operations.mixed == operations.waiting == set()
