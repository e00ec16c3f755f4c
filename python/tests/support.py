"""What the tests share."""

import json
import os
import shutil
from pathlib import Path
from typing import Literal

import numpy as np
import pydantic

import sgc

ROOT = Path(__file__).parents[2]
TOKENIZERS = ROOT / "fixtures" / "tokenizers"
BUILT = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug"


class Review(pydantic.BaseModel):
    sentiment: Literal["positive", "negative"]
    stars: int = pydantic.Field(ge=1, le=5)
    summary: str = pydantic.Field(max_length=12)


REVIEW = '{"sentiment": "positive", "stars": 5, "summary": "Works well"}'
TAG = {
    "type": "structural_tag",
    "structures": [{"begin": "<f>", "schema": {"const": 1}, "end": "</f>"}],
    "triggers": ["<f"],
}
# What a server may be asked for: a kind, its text, an output that it allows and one it does not.
CONSTRAINTS = [
    ("schema", json.dumps(Review.model_json_schema()), REVIEW, '{"sentiment": "fine"}'),
    ("regex", r"[0-9]{3}", "123", "12a"),
    ("ebnf", 'root ::= "a" ("b" | "c")', "ac", "ad"),
    ("lark", 'start: "::=" WORD\nWORD: "x" | "y"', "::=y", "::=z"),
    ("tag", json.dumps(TAG), "so <f>1</f> done", "so <f>2</f>"),
]


def bits(row):
    """The tokens that a mask row allows."""
    words = np.asarray(row).view(np.uint32).tolist()
    return {token for token in range(32 * len(words)) if words[token // 32] >> token % 32 & 1}


def allowed(matcher, vocabulary):
    mask = np.zeros(vocabulary.mask_words, np.int32)
    matcher.fill_bitmask(mask)
    return bits(mask)


def text_of(tokens, vocabulary):
    """The text before the first special token."""
    parts = [*map(vocabulary.token_bytes, tokens), None]
    return b"".join(parts[: parts.index(None)]).decode()


def sample(grammar, rng):
    """The tokens of a random output, its end token included."""
    matcher, tokens = grammar.matcher(max_tokens=grammar.min_tokens + 20), []
    while not matcher.is_finished():
        tokens.append(rng.choice(sorted(allowed(matcher, grammar.vocabulary))))
        assert matcher.accept_token(tokens[-1])
    return tokens


def save_model(folder, tokenizer="byte-level"):
    """A tiny Llama with random weights and padded logits, beside a copy of a test tokenizer."""
    import torch
    import transformers

    shutil.copytree(TOKENIZERS / tokenizer, folder, dirs_exist_ok=True)
    ends = sgc.Compiler(folder, cache=False).vocabulary.end_tokens
    config = transformers.LlamaConfig(
        vocab_size=1100,
        hidden_size=64,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=1,
        initializer_range=0.3,
        eos_token_id=ends,
        pad_token_id=ends[0],
    )
    torch.manual_seed(0)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return folder
