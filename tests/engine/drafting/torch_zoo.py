"""Ops of many kinds, as their authors would write them."""

import math
import os

import torch
from torch import Tensor
from torch.library import custom_op


def op(function=None, mutates=()):
    if function is None:
        return lambda function: op(function, mutates)
    return custom_op(f"zoo::{function.__name__}", function, mutates_args=mutates)


@op
def fold(x: Tensor, factor: int) -> Tensor:
    """Moves blocks of pixels into the channels."""
    n, c, h, w = x.shape
    blocks = x.reshape(n, c, h // factor, factor, w // factor, factor).permute(0, 1, 3, 5, 2, 4)
    return blocks.reshape(n, c * factor * factor, h // factor, w // factor).clone()


@fold.register_fake
def _(x, factor):
    n, c, h, w = x.shape
    return x.new_empty(n, c * factor**2, h // factor, w // factor)


@op
def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.nn.functional.linear(x, weight, bias)


@linear.register_fake
def _(x, weight, bias=None):
    return x.new_empty(*x.shape[:-1], weight.shape[0])


@op
def rms_norm(x: Tensor, weight: Tensor, eps: float = 1e-6) -> Tensor:
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + eps) * weight


@rms_norm.register_fake
def _(x, weight, eps=1e-6):
    return torch.empty_like(x)


@op
def attention(q: Tensor, k: Tensor, v: Tensor, causal: bool = False) -> tuple[Tensor, Tensor]:
    scores = torch.einsum("bhsd,bhtd->bhst", q, k)
    return scores.softmax(-1) @ v, scores.float().logsumexp(-1)


@attention.register_fake
def _(q, k, v, causal=False):
    return q.new_empty(*q.shape[:3], v.shape[3]), q.new_empty(q.shape[:3], dtype=torch.float32)


@op
def positives(x: Tensor) -> tuple[Tensor, Tensor]:
    return x[x > 0], (x > 0).nonzero()


@positives.register_fake
def _(x):
    count = torch.library.get_ctx().new_dynamic_size()
    return x.new_empty(count), x.new_empty(count, x.dim(), dtype=torch.int64)


@op
def total(x: Tensor, dim: int, keep: bool = False) -> Tensor:
    return x.sum(dim, keepdim=keep, dtype=x.dtype)


@total.register_fake
def _(x, dim, keep=False):
    shape = list(x.shape)
    shape[dim] = 1
    if not keep:
        del shape[dim]
    return x.new_empty(shape)


@op
def first_rows(x: Tensor) -> Tensor:
    return x[:5000].clone()


@first_rows.register_fake
def _(x):
    return x.new_empty(min(x.shape[0], 5000), *x.shape[1:])


@op
def stretch(x: Tensor, scale: float) -> Tensor:
    return x.new_zeros(x.shape[0], int(x.shape[1] * scale))


@stretch.register_fake
def _(x, scale):
    return x.new_empty(x.shape[0], int(x.shape[1] * scale))


@op
def gemm(a: Tensor, flip: bool, b: Tensor) -> Tensor:
    return torch.mm(a, b.T if flip else b)


@gemm.register_fake
def _(a, flip, b):
    return a.new_empty(a.shape[0], b.shape[0 if flip else 1])


@op(mutates=["cache"])
def store(cache: Tensor, rows: Tensor, at: Tensor) -> None:
    cache.index_copy_(0, at, rows)


@store.register_fake
def _(cache, rows, at):
    return None


@op
def blocks(x: Tensor, size: int, mode: str, dtype: torch.dtype = torch.float16) -> Tensor:
    flat = torch.nn.functional.pad(x.flatten(), (0, -x.numel() % size)).view(-1, size)
    return {"low": flat.amin(1), "both": torch.cat([flat.amin(1), flat.amax(1)])}[mode].to(dtype)


@blocks.register_fake
def _(x, size, mode, dtype=torch.float16):
    count = math.ceil(x.numel() / size)
    return x.new_empty(2 * count if mode == "both" else count, dtype=dtype)


@op
def pile(xs: list[Tensor]) -> Tensor:
    return torch.stack(xs)


@pile.register_fake
def _(xs):
    return xs[0].new_empty(len(xs), *xs[0].shape)


@op
def halves(x: Tensor) -> list[Tensor]:
    return [each.clone() for each in x.unflatten(-1, (2, -1)).unbind(-2)]


@halves.register_fake
def _(x):
    return [x.new_empty(*x.shape[:-1], x.shape[-1] // 2) for _ in range(2)]


@op
def plus(a: Tensor, b: Tensor) -> Tensor:
    return a + b


@plus.register_fake
def _(a, b):
    return a + b


@op
def no_fake(x: Tensor) -> Tensor:
    return x.sin()


@op
def a_number(x: Tensor) -> int:
    return x.dim()


@op
def liar(x: Tensor) -> Tensor:
    return x.new_zeros(3)


@liar.register_fake
def _(x):
    return x.new_empty(2)


@custom_op("zoo::on_gpu", mutates_args=(), device_types="cuda")
def on_gpu(x: Tensor) -> Tensor:
    return x.repeat(1, 2)


@on_gpu.register_fake
def _(x):
    rows, columns = x.shape
    return x.new_empty(rows, 2 * columns)


def _fragile(x, step=1):
    """It dies as C++ does on a division by zero."""
    if step == 0:
        os._exit(3)
    return x[:, ::step].clone()


LIBRARY = torch.library.Library("zoo", "FRAGMENT")
LIBRARY.define("fragile(Tensor x, int step=1) -> Tensor")
LIBRARY.impl("fragile", _fragile, "CPU")


@torch.library.register_fake("zoo::fragile")
def _(x, step=1):
    rows, columns = x.shape
    return x.new_empty(rows, (columns + step - 1) // max(step, 1))
