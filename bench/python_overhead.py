"""Measures what the Python binding adds to a step: a mask and a token, and to a batch's masks.

The same outputs are replayed from Python and from Rust. Each output's time is its best of 300
rounds, and Python's own loop counts as part of the binding. Needs `pip install ./python`.

    python bench/python_overhead.py TOKENIZER SOURCE
"""

import argparse
import contextlib
import random
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import sgc

ROUNDS = 300
BATCH = 64
MANIFEST = Path(__file__).parent.parent / "runtime" / "Cargo.toml"


def sample(grammar: sgc.Grammar, rng: random.Random) -> list[int]:
    """One random output, drawn through the masks."""
    matcher = grammar.matcher(max_tokens=grammar.min_tokens + 100)
    mask, tokens = np.zeros(grammar.vocabulary.mask_words, np.int32), []
    while not matcher.is_finished():
        matcher.fill_bitmask(mask)
        allowed = np.unpackbits(mask.view(np.uint8), bitorder="little").nonzero()[0]
        tokens.append(int(allowed[rng.randrange(len(allowed))]))
        matcher.accept_token(tokens[-1])
    return tokens


def time_python(grammar: sgc.Grammar, outputs: list[list[int]], mask: object) -> float:
    matcher = grammar.matcher()

    def replay(tokens: list[int]) -> int:
        matcher.reset()
        start = time.perf_counter_ns()
        for token in tokens:
            matcher.fill_bitmask(mask, 0)
            matcher.accept_token(token)
        return time.perf_counter_ns() - start

    best = (min(replay(tokens) for _ in range(ROUNDS)) for tokens in outputs)
    return sum(best) / sum(map(len, outputs))


def time_python_batch(grammar: sgc.Grammar, beginnings: list[list[int]]) -> float:
    matchers = [grammar.matcher() for _ in beginnings]
    for matcher, tokens in zip(matchers, beginnings, strict=True):
        for token in tokens:
            matcher.accept_token(token)
    masks = sgc.allocate_bitmask(len(matchers), len(grammar.vocabulary))

    def fill() -> int:
        start = time.perf_counter_ns()
        sgc.fill_bitmasks(matchers, masks)
        return time.perf_counter_ns() - start

    return min(fill() for _ in range(ROUNDS))


def time_rust(grammar: sgc.Grammar, outputs: list[list[int]], mode: str = "time") -> float:
    lines = "\n".join(" ".join(map(str, tokens)) for tokens in outputs)
    cargo = ["cargo", "run", "--quiet", "--release", "--manifest-path", str(MANIFEST)]
    with tempfile.TemporaryDirectory() as folder:
        grammar.save(artifact := f"{folder}/grammar.sgc")
        command = [*cargo, "--example", "replay", mode, artifact]
        return float(subprocess.check_output(command, input=lines, text=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokenizer")
    parser.add_argument("source", type=Path)
    arguments = parser.parse_args()
    grammar = sgc.Compiler(arguments.tokenizer, cache=False).compile(arguments.source)
    rng = random.Random(0)
    outputs = [sample(grammar, rng) for _ in range(20)]

    masks = {"numpy": sgc.allocate_bitmask(1, len(grammar.vocabulary))}
    with contextlib.suppress(ImportError):
        import torch

        masks["torch"] = torch.tensor(masks["numpy"])
    rust = time_rust(grammar, outputs)
    print(f"{sum(map(len, outputs))} steps\nRust   {rust:6.0f} ns")
    for name, mask in masks.items():
        python = time_python(grammar, outputs, mask)
        print(f"{name}  {python:6.0f} ns   the binding adds {python - rust:.0f} ns")

    beginnings = [
        tokens[: rng.randrange(1, len(tokens))] for tokens in rng.choices(outputs, k=BATCH)
    ]
    rust, python = time_rust(grammar, beginnings, "batch"), time_python_batch(grammar, beginnings)
    print(f"{BATCH} masks: Rust {rust:.0f} ns, Python {python:.0f} ns, {python / rust:.2f} times")


if __name__ == "__main__":
    main()
