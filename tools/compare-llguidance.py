#!/usr/bin/env python3
"""Checks that `--format llguidance` and the `llguidance` package accept the same texts.

It runs random grammars whose terminals run into each other, on every short text and on longer ones
that llguidance writes. Where rules nest in themselves sgc may refuse more, and that is only
counted. Exits with 1 on any other disagreement. Needs `pip install llguidance`.
"""

import argparse
import itertools
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import ClassVar

from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper

ALPHABET = "ab1 "
PATTERNS = [
    *('"a"', '"b"', '"ab"', '"1"', '"A"i', '" "', '"a".."b"', "/a+/", "/[ab]+/", "/a|ab/", '"b1"'),
    *("/1+(a1+)?/", "/a.*b/", "/[^ ]{1,2}/", "/(ab)+/", "/^b1?$/", "/a(bb)?/", "/ ?b/"),
    *("/[\\w&&[^a]]/", r'"\x31"'),
]
# After an empty match llguidance ignores text where sgc does not, so these never meet an %ignore.
MAY_BE_EMPTY = ["/a*/", '%regex {"substring_chars": "ab1"}', '%regex {"substring_words": "ab 1"}']
SUFFIXES = ["", "", "", "", "", "?", "*", "+", "~2", "{1,3}"]
ATTRIBUTES = ["lazy", 'suffix="1"', "suffix=/b1?|  /", "suffix=U", "capture"]
IGNORES = ["", "", "", '%ignore " "', "%ignore / +/", '%ignore " "\n%ignore /1a*/']
OPTIONS = ["", "", "", '"ignore_once": true', '"allow_initial_skip": true']


class Bytes:
    """A tokenizer with one token for each byte, and an end token."""

    tokens: ClassVar = [bytes([byte]) for byte in range(256)] + [b"<end>"]
    eos_token_id = 256
    special_token_ids = (256,)
    bos_token_id = None

    def __call__(self, text: bytes) -> list[int]:
        """The tokens of a text."""
        return list(text)


def random_grammar(rng: random.Random, nests: bool) -> str:
    """Four rules and two terminals. Unless the rules nest, they recurse only at one end."""
    ignore = rng.choice(IGNORES)
    patterns = PATTERNS if ignore else PATTERNS + MAY_BE_EMPTY

    def sequence(*names: str) -> str:
        atoms = [rng.choice(rng.choice([patterns, names])) for _ in range(rng.randint(1, 2))]
        return " ".join(atom + rng.choice(SUFFIXES) for atom in atoms)

    def terminal() -> str:
        first, second = rng.sample(patterns, 2)
        shapes = [
            f"{first} | {second}",
            f"{first} {second}?",
            f"/[ab1]+/ & ~({first} /.*/ {second}) | {second}",
        ]
        return rng.choice(shapes)

    again = rng.choice(["", "", '| x "1"', '| "b" x'])
    if nests:
        again = f'| "1" {sequence("x", "y")} x {sequence("T")}'
    inner = rng.choice(["T", "T", f'%lark {{\nstart: "1" /a|b/ "b"?\n{rng.choice(IGNORES)}\n}}'])
    # llguidance can miss a lazy match of one character, so the body has at least two.
    body = f"{rng.choice([*PATTERNS, '/.+/'])} {rng.choice(PATTERNS)}"
    lines = [
        f"%llguidance {{{rng.choice(OPTIONS)}}}",
        f"start: {sequence('x', 'y', 'T')} | {sequence('x', 'z')}",
        f"x: {sequence('y', 'U')} {again}",
        f"y: {sequence('z', inner)} | [{sequence('U')}]",
        f"z[{rng.choice(ATTRIBUTES)}]: {body}",
        f"T: {terminal()}",
        f"U: {rng.choice(patterns)}",
        ignore,
    ]
    return "\n".join(lines) + "\n"


def after(matcher: LLMatcher, text: str) -> LLMatcher | None:
    """A matcher that has also read the text, if it can."""
    matcher = matcher.deep_copy()
    return matcher if all(matcher.consume_token(byte) for byte in text.encode()) else None


def written_text(matcher: LLMatcher, rng: random.Random) -> str:
    """A text that llguidance can read, though it need not be complete."""
    text = ""
    for _ in range(rng.randint(5, 9)):
        steps = [(letter, after(matcher, letter)) for letter in ALPHABET]
        steps = [step for step in steps if step[1]]
        if steps:
            letter, matcher = rng.choice(steps)
            text += letter
    return text


def sgc_accepts(sgc: str, path: Path, texts: list[str]) -> list[bool]:
    """Whether sgc takes each text. It takes none if it finds that the grammar matches none."""
    flags = ["--format=llguidance", "--output-format=json", "--no-cache"]
    command = [sgc, "check", str(path), *flags, *(f"--text={text}" for text in texts)]
    done = subprocess.run(command, capture_output=True, check=False)
    if b"empty-language" in done.stderr:
        return [False] * len(texts)
    if done.returncode not in (0, 1):
        sys.exit(f"{path.read_text(encoding='utf-8')}\n{done.stderr.decode()}")
    return [json.loads(line)["accepted"] for line in done.stdout.splitlines()]


def compare(sgc: str, path: Path, tokenizer: LLTokenizer, seed: int) -> tuple[int, ...]:
    """Prints each fault. Returns the numbers of texts, valid ones, excused refusals and faults."""
    rng = random.Random(seed)
    nests = seed % 4 == 3
    grammar = random_grammar(rng, nests)
    path.write_text(grammar, encoding="utf-8")
    start = LLMatcher(tokenizer, grammar, log_level=0)
    if start.is_error():
        sys.exit(f"{grammar}\n{start.get_error()}")
    short = ["".join(text) for n in range(5) for text in itertools.product(ALPHABET, repeat=n)]
    texts = sorted(
        {*short, *(written_text(start, rng) for _ in range(40))}, key=lambda t: (len(t), t)
    )
    theirs = [bool(end and end.is_accepting()) for end in (after(start, text) for text in texts)]
    probe = start.deep_copy()
    if not probe.is_accepting() and "panic" in probe.get_error():
        print(f"skipped seed {seed}, on which llguidance panics")
        return 0, 0, 0, 0
    rows = zip(texts, sgc_accepts(sgc, path, texts), theirs, strict=True)
    differences = [(text, verdict) for text, verdict, expected in rows if verdict != expected]
    faults = [(text, verdict) for text, verdict in differences if verdict or not nests]
    for text, verdict in faults[:1]:
        engine = "sgc" if verdict else "llguidance"
        print(f"// seed {seed}\n{grammar}only {engine} accepts {text!r}\n", flush=True)
    return len(texts), sum(theirs), len(differences) - len(faults), len(faults)


def main() -> None:
    """Runs the comparison that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sgc", help="the sgc program")
    parser.add_argument("--grammars", type=int, default=40, help="how many random grammars")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    tokenizer = LLTokenizer(TokenizerWrapper(Bytes()), slices=[])
    with tempfile.TemporaryDirectory() as folder:
        seeds = range(args.seed, args.seed + args.grammars)
        results = [
            compare(args.sgc, Path(folder, "random.lark"), tokenizer, seed) for seed in seeds
        ]
    texts, valid, refused, faults = (sum(column) for column in zip(*results, strict=True))
    print(f"{len(results)} grammars, {texts} texts, {valid} valid, {faults} disagreements")
    print(f"sgc also refuses {refused} valid texts of grammars whose rules nest")
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
