#!/usr/bin/env python3
"""Checks that sgc and the `lark` package accept the same texts.

It runs the grammars in fixtures/lark and grammars/, and random ones whose terminals run into each
other. The texts are sgc's own samples, mutations of those, and for a random grammar every short
text and some longer ones. Exits with 1 on any disagreement. Needs `pip install lark`.
"""

import argparse
import itertools
import json
import random
import subprocess
import sys
import tempfile
import unicodedata
from pathlib import Path

import lark

ROOT = Path(__file__).resolve().parent.parent
ALPHABET = "ab1 "
PATTERNS = [
    *('"a"', '"b"', '"ab"', '"1"', '"A"i', '" "', '"a".."b"', "/a+/", "/[ab]+/", "/a|ab/"),
    *("/ab|a/", "/1+(a1+)?/", "/a.*?b/", "/a+?b?/", "/[^ ]{1,2}/", "/(ab)+/", "/b(?!a)./"),
    *("/a(bb)?/", "/[a1][ab]*/", "/.(?<!a)b?/", "/ ?b/", "/(a|b1)*1/"),
]
SUFFIXES = ["", "", "", "", "?", "*", "+", "~2", "~1..3"]
IGNORES = ["", "", '%ignore " "', "%ignore / +/", '%ignore " "\n%ignore /1a*/', "%ignore U"]


def random_grammar(rng: random.Random) -> str:
    """Three rules and two terminals. Every rule ends, and no terminal can be empty."""

    def sequence(names: list[str]) -> str:
        atoms = [rng.choice(rng.choice([PATTERNS, names])) for _ in range(rng.randint(1, 3))]
        return " ".join(atom + rng.choice(SUFFIXES) for atom in atoms)

    def terminal() -> str:
        heads = rng.sample(PATTERNS, 3)
        return f"{heads[0]} {rng.choice(PATTERNS)}{rng.choice(SUFFIXES)} | {heads[1]} | {heads[2]}"

    lines = [
        f"start: {sequence(['x', 'y', 'T'])} | ({sequence(['x', 'y'])})+",
        f"x: {sequence(['T', 'U'])} | {sequence(['x', 'y'])}",
        f"y: {sequence(['x', 'T'])} | [{sequence(['y', 'U'])}]",
        f"T: {terminal()}",
        f"U: {rng.choice(PATTERNS)}",
        rng.choice(IGNORES),
    ]
    return "\n".join(lines) + "\n"


def mutate(text: str, other: str, rng: random.Random) -> str:
    """Drops a space, cuts or repeats a run, or splices in part of another text."""
    start = rng.randint(0, len(text))
    end = min(len(text), start + rng.randint(1, 3))
    spaces = [at for at, character in enumerate(text) if character.isspace()] or [start]
    space, borrowed = rng.choice(spaces), rng.randint(0, len(other))
    return rng.choice(
        [
            text[:space] + text[space + 1 :],
            text[:start] + text[end:],
            text[:end] + text[start:],
            text[:start] + other[borrowed : borrowed + rng.randint(1, 4)] + text[start:],
        ]
    )


def lark_accepts(parser: lark.Lark, text: str) -> bool:
    """Whether Lark's default parser takes the text."""
    try:
        parser.parse(text)
    except lark.UnexpectedInput:
        return False
    except RuntimeError as error:
        # Lark raises this when ignored text at the end gives a text two complete parses.
        if "multiple start symbol items" not in str(error):
            raise
    return True


def run(sgc: str, field: str, *arguments: str) -> list:
    """One field of each line that sgc prints; nothing if the grammar matches no text."""
    command = [sgc, *arguments, "--output-format", "json", "--no-cache"]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode not in (0, 1) and b"empty-language" not in done.stderr:
        sys.exit(f"{Path(arguments[1]).read_text(encoding='utf-8')}\n{done.stderr.decode()}")
    return [json.loads(line)[field] for line in done.stdout.splitlines()]


def is_comparable(text: str) -> bool:
    """An argument cannot hold NUL, and sgc's Unicode tables may be newer than this Python's."""
    return all(char != "\0" and unicodedata.category(char) != "Cn" for char in text)


def compare(sgc: str, path: Path, texts: list[str], samples: int, seed: int) -> tuple[int, ...]:
    """Prints each disagreement. Returns the number of texts, of accepted ones, and of faults."""
    rng, grammar = random.Random(seed), path.read_text(encoding="utf-8")
    sample = ["sample", str(path), "-n", str(samples), "--seed", str(seed), "--max-tokens", "60"]
    texts = texts + (run(sgc, "text", *sample) if samples else [])
    picked = rng.choices(texts[::-1][: samples * 2], k=samples * 6)
    texts += [mutate(text, other, rng) for text, other in zip(picked, picked[::-1], strict=True)]
    texts = sorted({text for text in texts if is_comparable(text)})
    ours = run(sgc, "accepted", "check", str(path), *(f"--text={text}" for text in texts))
    parser = lark.Lark(grammar, ambiguity="forest")
    theirs = [lark_accepts(parser, text) for text in texts]
    rows = zip(texts, ours or [False] * len(texts), theirs, strict=True)
    faults = [(text, verdict) for text, verdict, expected in rows if verdict != expected]
    for text, verdict in faults[:3]:
        print(f"{grammar}\nonly {'sgc' if verdict else 'lark'} accepts {text!r}\n", flush=True)
    return len(texts), sum(theirs), len(faults)


def main() -> None:
    """Runs the comparison that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sgc", help="the sgc program")
    parser.add_argument("--grammars", type=int, default=40, help="how many random grammars")
    parser.add_argument("--samples", type=int, default=40, help="samples of each written grammar")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    results = []
    for path in sorted([*ROOT.glob("fixtures/lark/*.lark"), *ROOT.glob("grammars/*.lark")]):
        lines = path.read_text(encoding="utf-8").splitlines()
        given = [json.loads(line[6:]) for line in lines if line.startswith("// Try")]
        results.append(compare(args.sgc, path, given * 4, args.samples, args.seed))
    short = ["".join(text) for n in range(5) for text in itertools.product(ALPHABET, repeat=n)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "random.lark")
        for seed in range(args.seed, args.seed + args.grammars):
            rng = random.Random(seed)
            path.write_text(random_grammar(rng), encoding="utf-8")
            longer = ["".join(rng.choices(ALPHABET, k=rng.randint(5, 8))) for _ in range(60)]
            results.append(compare(args.sgc, path, short + longer, 0, seed))
    texts, accepted, faults = (sum(column) for column in zip(*results, strict=True))
    print(f"{len(results)} grammars, {texts} texts, {accepted} valid, {faults} disagreements")
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
