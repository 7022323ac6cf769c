"""The parts of torch-geometric that newskg uses."""

import warnings

# It calls torch.jit.script while it is imported, about which a user can do nothing.
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", message=".*torch.jit.script")
    from torch_geometric.data import HeteroData
    from torch_geometric.nn import GatedGraphConv, MessagePassing
    from torch_geometric.utils import scatter, softmax

__all__ = ["GatedGraphConv", "HeteroData", "MessagePassing", "scatter", "softmax"]
