"""Checks tool calling against chat templates, jsonschema, the servers' parsers and the peers."""

import argparse
import sys
import warnings
from pathlib import Path

import sgc

from . import compiles, outputs, steps, tags, templates


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.tools", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in [
        ("templates", templates),
        ("random", outputs),
        ("tags", tags),
        ("steps", steps),
        ("compiles", compiles),
    ]:
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.add_argument(
            "-t",
            "--tokenizer",
            type=Path,
            required=True,
            help="a folder with the tokenizer.json of a byte-level BPE, such as Llama 3's",
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", sgc.CompileWarning)
    return 0 if arguments.run(arguments) else 1


if __name__ == "__main__":
    sys.exit(main())
