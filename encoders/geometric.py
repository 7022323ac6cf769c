"""The parts of torch-geometric that newskg uses."""

import warnings

# Importing torch-geometric warns about torch.jit.script and, in a notebook, about progress bars
# that newskg never shows. Neither warning needs any action from a user.
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", message=".*torch.jit.script|IProgress not found")
    from torch_geometric import nn
    from torch_geometric.data import HeteroData
    from torch_geometric.utils import scatter, softmax

__all__ = ["GatedGraphConv", "HeteroData", "MessagePassing", "scatter", "softmax"]


class MessagePassing(nn.MessagePassing):
    def _set_jittable_templates(self, raise_on_error: bool = False) -> None:
        """Skip generating a module for TorchScript, which would be left in the temp folder."""


class GatedGraphConv(MessagePassing, nn.GatedGraphConv):
    pass
