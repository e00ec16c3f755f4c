"""Builds a stand-in for a model's tokenizer: a base vocabulary with the model's markers added."""

import functools
import json
import re
from collections.abc import Iterable
from pathlib import Path

from tokenizers import AddedToken, Tokenizer
from transformers import PreTrainedTokenizerFast

END = "<|end_of_output|>"
SMALL = 3000
# Makers flag markers of these two shapes as special, and leave most others as text.
SPECIAL = re.compile(r"<\|\w+\|>|\[/?[A-Z_]+\]")


@functools.cache
def _base(folder: Path, size: int | None) -> str:
    """The first `size` tokens of a byte-level BPE, without its added tokens."""
    data = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    model = data["model"]
    kept = {text: id for text, id in model["vocab"].items() if size is None or id < size}
    pairs = (pair.split(" ") if isinstance(pair, str) else pair for pair in model["merges"])
    merges = [[a, b] for a, b in pairs if a in kept and b in kept and a + b in kept]
    model |= {"vocab": kept, "merges": merges}
    return json.dumps(data | {"added_tokens": [], "post_processor": None})


class Tokens:
    """A tokenizer with `markers` as single tokens. A `size` of None keeps the whole base."""

    def __init__(self, folder: Path, markers: Iterable[str], size: int | None = SMALL) -> None:
        self._core = Tokenizer.from_str(_base(folder, size))
        self._core.add_tokens(
            [
                AddedToken(text, special=bool(SPECIAL.fullmatch(text)), normalized=False)
                for text in [END, *markers]
            ]
        )
        self.end: int = self._core.token_to_id(END)
        self.size: int = self._core.get_vocab_size()
        self.transformers = PreTrainedTokenizerFast(tokenizer_object=self._core, eos_token=END)

    def encode(self, text: str) -> list[int]:
        return list(self._core.encode(text, add_special_tokens=False).ids)

    def spell(self, text: str) -> list[int]:
        """Encodes each character alone, so that no marker becomes its token."""
        return [token for character in text for token in self.encode(character)]

    def decode(self, tokens: list[int]) -> str:
        return str(self._core.decode(tokens, skip_special_tokens=False))
