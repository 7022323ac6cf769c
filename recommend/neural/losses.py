"""What training minimises."""

import torch
from torch import Tensor
from torch.nn import functional as F

from encoders.readers import total
from recommend.neural.batches import Batch

HELD_OUT = 512
SHARPNESS = 5.0


def click_loss(scores: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy of each click against the articles passed over; [heads, candidates] -> [].

    An impression counts once however many clicks it has, as it does in the metrics.
    """
    labels = batch.labels
    grid = scores.new_zeros(len(scores), labels.numel()).index_copy(1, batch.cells, scores)
    grid = grid.view(-1, *labels.shape)
    others = grid.masked_fill(labels != 0, -torch.inf).logsumexp(dim=-1, keepdim=True)
    clicks = labels == 1
    return ((F.softplus(others - grid) * clicks).sum(dim=-1) / clicks.sum(dim=-1)).mean()


def binary_loss(scores: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy of each candidate by itself (ANCNN, Eq. 13); [heads, candidates] -> []."""
    labels = batch.labels.flatten()[batch.cells].float()
    return F.binary_cross_entropy_with_logits(scores.float(), labels.expand_as(scores))


def history_loss(news: Tensor, batch: Batch) -> Tensor:
    """Tell a read from other readers' reads, by the rest of its history; [articles, width] -> [].

    Histories hold many times more clicks than impressions do, and their articles are encoded
    already, so this teaches the news encoder much at almost no cost.
    """
    reads, read = batch.reads, F.embedding(batch.read, news)
    chosen = torch.randperm(len(read), device=read.device)[:HELD_OUT]
    held, readers = read.index_select(0, chosen), reads.readers[chosen]
    rest = F.normalize(F.embedding(readers, total(read, reads)) - held)
    logits = SHARPNESS * (rest @ held.T).float()
    own = readers[:, None] == readers
    others = logits.masked_fill(own, -1e4).logsumexp(dim=1)
    usable = reads.present.sum(dim=1)[readers] > 1
    return (F.softplus(others - logits.diagonal()) * usable).sum() / usable.sum().clamp(min=1)
