"""The pretrained encoder: BERT's layers (Devlin et al. 2019), on sentences without padding.

Its word embeddings and tokenizer come from the model hub, and are never trained. Its layers are
fine-tuned, and are part of our weights. They are written out here because importing transformers
would add seconds to each worker, and because its layers need padding.
"""

import warnings
import zlib
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn import functional

from kg_build.model.files import ENCODER
from kg_build.model.inputs import MAX_POSITIONS
from newsdata.errors import NewskgError

WIDTH, LAYERS, HEADS = 384, 6, 12
START_PIECE, END_PIECE, MASK_PIECE = 101, 102, 103
NORM_EPSILON = 1e-12
# The CRC-32 of the word embeddings that our layers were trained on. Others would give nonsense.
WORDS_CHECKSUM = 2961332760

Runs = list[tuple[int, int]]
"""Consecutive sentences of equal length: their number, and that length in pieces."""


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query_key_value = nn.Linear(WIDTH, 3 * WIDTH)
        self.attended = nn.Linear(WIDTH, WIDTH)
        self.attended_norm = nn.LayerNorm(WIDTH, NORM_EPSILON)
        self.widen = nn.Linear(WIDTH, 4 * WIDTH)
        self.narrow = nn.Linear(4 * WIDTH, WIDTH)
        self.output_norm = nn.LayerNorm(WIDTH, NORM_EPSILON)

    def forward(self, states: Tensor, runs: Runs) -> Tensor:
        """[pieces, width]"""
        parts = self.query_key_value(states).split([count * length for count, length in runs])
        attended = []
        for part, (count, length) in zip(parts, runs, strict=True):
            by_head = part.view(count, length, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
            context = functional.scaled_dot_product_attention(*by_head)
            attended.append(context.transpose(1, 2).reshape(-1, WIDTH))
        states = self.attended_norm(states + self.attended(torch.cat(attended)))
        return self.output_norm(states + self.narrow(functional.gelu(self.widen(states))))


class Encoder(nn.Module):
    words: Tensor

    def __init__(self, words: Tensor) -> None:
        """`words` [vocabulary, width] are the pretrained `word_embeddings`."""
        super().__init__()
        self.register_buffer("words", words, persistent=False)
        self.positions = nn.Embedding(MAX_POSITIONS, WIDTH)
        self.norm = nn.LayerNorm(WIDTH, NORM_EPSILON)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))

    def forward(self, pieces: Tensor, positions: Tensor, features: Tensor, runs: Runs) -> Tensor:
        """[pieces], [pieces], [pieces, width] -> [pieces, width]"""
        states = self.norm(self.words[pieces] + self.positions(positions) + features)
        states = functional.dropout(states, 0.1, self.training)
        for layer in self.layers:
            states = layer(states, runs)
        return states

    def quantize(self) -> None:
        """Use 8-bit matrix products, where torch has its x86 kernels for them."""
        if torch.backends.quantized.engine in ("x86", "fbgemm"):
            for layer in self.layers:
                for name, module in list(layer.named_children()):
                    if isinstance(module, nn.Linear):
                        setattr(layer, name, QuantizedLinear(module))


def word_embeddings(pretrained: Path) -> Tensor:
    """`pretrained` is the hub's safetensors file."""
    try:
        with safe_open(pretrained, "np") as file:
            words = file.get_tensor("embeddings.word_embeddings.weight")
        if zlib.crc32(words) == WORDS_CHECKSUM:
            return torch.from_numpy(words)
    except SafetensorError:
        pass
    raise NewskgError(f"{pretrained} is damaged, or is not from {ENCODER}. Fetch it again.")


class QuantizedLinear(nn.Module):
    """A linear layer with a scale for each row of its input.

    torch's own dynamic quantization has one scale for a whole batch, so a sentence's result would
    depend on the sentences beside it.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight, self.bias = layer.weight.detach(), layer.bias.detach()
        # Without VNNI the kernels add pairs of products in 16 bits, which 8-bit weights overflow.
        scales = weight.abs().amax(dim=1).double() / 63
        zeros = torch.zeros(len(weight), dtype=torch.long)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            quantized = torch.quantize_per_channel(weight, scales, zeros, 0, torch.qint8)
            self.packed = torch.ops.quantized.linear_prepack(quantized, None)

    def forward(self, rows: Tensor) -> Tensor:
        scales = torch.maximum(rows.amax(dim=1), -rows.amin(dim=1))[:, None]
        product = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
            rows / scales, 1 / 127, 128, self.packed
        )
        return torch.addcmul(self.bias, product, scales, out=product)
