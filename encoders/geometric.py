"""The parts of torch-geometric that newskg uses."""

import warnings

# While it is imported it calls torch.jit.script, and in a notebook it looks for progress bars that
# newskg never shows. A user need do nothing about either.
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", message=".*torch.jit.script|IProgress not found")
    from torch_geometric import nn
    from torch_geometric.data import HeteroData
    from torch_geometric.utils import scatter, softmax

__all__ = ["GatedGraphConv", "HeteroData", "MessagePassing", "scatter", "softmax"]


class MessagePassing(nn.MessagePassing):
    def _set_jittable_templates(self, raise_on_error: bool = False) -> None:
        """Only TorchScript needs the module that this would write, and leave in the temp folder."""


class GatedGraphConv(MessagePassing, nn.GatedGraphConv):
    pass
