"""Sums, means and softmaxes over groups of rows: the operations of message passing.

They give what torch-geometric's `scatter` and `softmax` give. Importing that library would add
seconds to every command that loads a model.
"""

from torch import Tensor


def scatter_sum(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """[rows, width] -> [count, width]. `groups` has each row's group. An empty one gives zeros."""
    sums = values.new_zeros(count, values.shape[1])
    return sums.scatter_add_(0, groups[:, None].expand_as(values), values)


def scatter_mean(values: Tensor, groups: Tensor, count: int) -> Tensor:
    sizes = scatter_sum(values.new_ones(len(values), 1), groups, count)
    return scatter_sum(values, groups, count) / sizes.clamp(min=1)


def scatter_softmax(scores: Tensor, groups: Tensor, count: int) -> Tensor:
    """[rows, 1] -> [rows, 1], in float32. Each group's weights sum to 1."""
    scores = scores.float()
    highest = scores.new_zeros(count, 1).scatter_reduce_(
        0, groups[:, None], scores.detach(), "amax", include_self=False
    )
    weights = (scores - highest.index_select(0, groups)).exp()
    return weights / scatter_sum(weights, groups, count).index_select(0, groups)
