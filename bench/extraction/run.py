"""Measures how the compile options change the accuracy of an extraction.

    python bench/extraction/run.py target/release/sgc HuggingFaceTB/SmolLM2-360M-Instruct

It prints a row of a Markdown table for each set of options. The texts and their fields in
`texts.jsonl` are model-written and model-labelled, and the people in them are made up.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
SYSTEM = "Extract the hotel booking from the user's message."
MAX_TOKENS = 160
# The whitespace, the key order, and whether objects are closed.
OPTIONS = [
    ("flexible", "declared", True),
    ("spaced", "declared", True),
    ("compact", "declared", True),
    ("flexible", "any", True),
    ("spaced", "any", True),
    ("compact", "any", True),
    ("flexible", "declared", False),
    ("flexible", "any", False),
]
HEADINGS = [
    "whitespace",
    "key order",
    "objects",
    "required fields right",
    "optional field right",
    "outputs with other keys",
    "overruled by the budget",
    "tokens per output",
]


def generate(sgc: str, model: str, flags: list[str]) -> list[dict[str, Any]]:
    command = [sgc, "generate", str(FOLDER / "booking.schema.json"), "-m", model, *flags]
    command += ["--prompts", str(FOLDER / "texts.jsonl"), "--system", SYSTEM]
    command += ["--max-tokens", str(MAX_TOKENS), "--quiet", "--allow", "budget"]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return [json.loads(line) for line in lines]


def scores(results: list[dict[str, Any]]) -> list[str]:
    """A field is right if it equals its label. An absent optional field may also be empty."""
    schema = json.loads((FOLDER / "booking.schema.json").read_bytes())
    texts = (FOLDER / "texts.jsonl").read_bytes().splitlines()
    outputs = [json.loads(result["text"]) for result in results]
    pairs = list(zip(outputs, (json.loads(line)["fields"] for line in texts), strict=True))

    def share(keys: list[str]) -> str:
        marks = [found.get(key, "") == label.get(key, "") for found, label in pairs for key in keys]
        return f"{sum(marks)} of {len(marks)} ({sum(marks) / len(marks):.0%})"

    return [
        share(schema["required"]),
        share([key for key in schema["properties"] if key not in schema["required"]]),
        str(sum(not output.keys() <= schema["properties"].keys() for output in outputs)),
        str(sum(result["overruled_at"] is not None for result in results)),
        f"{sum(len(result['tokens']) for result in results) / len(results):.0f}",
    ]


def main(sgc: str, model: str) -> None:
    print(f"| {' | '.join(HEADINGS)} |\n|{'---|' * len(HEADINGS)}")
    for whitespace, order, is_closed in OPTIONS:
        flags = ["--whitespace", whitespace, "--key-order", order]
        flags += ["--closed-objects"] if is_closed else []
        cells = [f"`{whitespace}`", f"`{order}`", "closed" if is_closed else "open"]
        print(f"| {' | '.join([*cells, *scores(generate(sgc, model, flags))])} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
