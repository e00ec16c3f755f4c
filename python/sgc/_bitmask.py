"""Making bitmasks, and applying them to logits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def allocate_bitmask(rows: int, vocab_size: int) -> NDArray[np.int32]:
    """A bitmask for `rows` sequences over logits of this width, with every token allowed."""
    return np.full((rows, -(-vocab_size // 32)), -1, dtype=np.int32)


def apply_bitmask(logits: Any, bitmask: Any) -> None:
    """Sets the logits of the tokens that `bitmask` forbids to minus infinity, in place.

    `logits` is a numpy array or a tensor on any device, with one row for each row of `bitmask`.
    Tokens beyond the bitmask's width are forbidden.
    """
    refused = ~unpack(bitmask, like=logits)
    if isinstance(logits, np.ndarray):
        logits[refused] = -np.inf
    else:
        logits.masked_fill_(refused, -np.inf)


def unpack(bitmask: Any, like: Any) -> Any:
    """The bitmask as booleans with the shape, library and device of the logits `like`."""
    if str(getattr(bitmask, "dtype", None)).removeprefix("torch.") not in ("int32", "uint32"):
        kind = getattr(bitmask, "dtype", type(bitmask).__name__)
        raise TypeError(f"the bitmask must be an array or a tensor of int32, not {kind}")
    if isinstance(like, np.ndarray):
        bitmask, shifts = np.asarray(bitmask), np.arange(32, dtype=np.uint8)
        allowed = np.zeros(like.shape, dtype=bool)
    else:
        import torch

        bitmask = torch.as_tensor(bitmask).view(torch.int32).to(like.device)
        shifts = torch.arange(32, dtype=torch.int32, device=like.device)
        allowed = torch.zeros_like(like, dtype=torch.bool)
    mask_rows, rows = (len(array) if array.ndim > 1 else 1 for array in (bitmask, like))
    if mask_rows != rows or not {bitmask.ndim, like.ndim} <= {1, 2}:
        shapes = f"a bitmask of shape {tuple(bitmask.shape)} to logits of {tuple(like.shape)}"
        raise ValueError(f"cannot apply {shapes}")
    bits = (bitmask[..., None] >> shifts & 1).reshape(*like.shape[:-1], 32 * bitmask.shape[-1])
    bits = bits[..., : like.shape[-1]]
    allowed[..., : bits.shape[-1]] = bits
    return allowed
