"""A Llama-style model as a careful user writes it: joined projections, a cache that is allocated
once, fused attention, and logits only where they are needed."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from python_models import Step, classifying

HEAD_WIDTH = 64


class Shape(NamedTuple):
    vocabulary: int
    width: int
    layers: int
    heads: int
    key_heads: int
    hidden_width: int


SHAPES = {
    "22m": Shape(8192, 512, 6, 8, 2, 1536),
    "135m": Shape(49152, 576, 30, 9, 3, 1536),
    "1b": Shape(128256, 2048, 16, 32, 8, 8192),
}


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.norms = nn.ModuleList(nn.RMSNorm(shape.width, 1e-5) for _ in range(2))
        self.qkv = nn.Linear(shape.width, (shape.heads + 2 * shape.key_heads) * HEAD_WIDTH, False)
        self.out = nn.Linear(shape.heads * HEAD_WIDTH, shape.width, False)
        self.gate_up = nn.Linear(shape.width, 2 * shape.hidden_width, False)
        self.down = nn.Linear(shape.hidden_width, shape.width, False)

    def forward(self, x: Tensor, turn: Tensor, cache: Tensor | None) -> Tensor:
        heads, key_heads = self.shape.heads, self.shape.key_heads
        joined = self.qkv(self.norms[0](x)).unflatten(2, (-1, HEAD_WIDTH)).transpose(1, 2)
        turned, v = joined.split([heads + key_heads, key_heads], 1)
        turned = turned * turn[0] + turned.roll(HEAD_WIDTH // 2, 3) * turn[1]
        q, k = turned.split([heads, key_heads], 1)
        tokens = x.shape[1]
        if cache is not None:
            cache[0, :, :, -tokens:], cache[1, :, :, -tokens:] = k, v
            k, v = cache
        mixed = functional.scaled_dot_product_attention(
            q, k, v, is_causal=tokens > 1, enable_gqa=True
        )
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        gate, up = self.gate_up(self.norms[1](x)).chunk(2, 2)
        return x + self.down(functional.silu(gate) * up)


class Llama(nn.Module):  # type: ignore[misc]
    def __init__(self, shape: Shape, length: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(shape.vocabulary, shape.width)
        nn.init.normal_(self.embedding.weight, std=0.02)
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.layers))
        self.norm = nn.RMSNorm(shape.width, 1e-5)
        frequencies = 500000.0 ** (-torch.arange(0, HEAD_WIDTH, 2) / HEAD_WIDTH)
        angles = torch.outer(torch.arange(length), frequencies)
        self.turn = torch.stack(
            [angles.cos().repeat(1, 2), torch.cat([-angles.sin(), angles.sin()], 1)]
        )

    def forward(self, tokens: Tensor, cache: Tensor | None = None, first: int = 0) -> Tensor:
        end = first + tokens.shape[1]
        x = self.embedding(tokens)
        for depth, block in enumerate(self.blocks):
            x = block(
                x, self.turn[:, first:end], None if cache is None else cache[depth, ..., :end, :]
            )
        return functional.linear(
            self.norm(x if cache is None else x[:, -1:]), self.embedding.weight
        )


def serve(size: str, context: int, new_tokens: int, batch: int) -> Step:
    """With no new tokens a step is the prefill. Otherwise it decodes them all."""
    shape = SHAPES[size]
    model = Llama(shape, context + new_tokens).eval()
    cache = torch.zeros(shape.layers, 2, batch, shape.key_heads, context + new_tokens, HEAD_WIDTH)
    prompts = torch.randint(shape.vocabulary, (batch, context))

    def prefill() -> Tensor:
        with torch.inference_mode():
            return model(prompts, cache).argmax(2)

    first_token = prefill()

    def decode() -> Tensor:
        token = first_token
        with torch.inference_mode():
            for position in range(context, context + new_tokens):
                token = model(token, cache, position).argmax(2)
        return token

    return decode if new_tokens else prefill


def train(size: str, length: int, batch: int) -> Step:
    tokens = torch.randint(SHAPES[size].vocabulary, (2, batch, length))
    return classifying(Llama(SHAPES[size], length), tokens[0], tokens[1].flatten())
