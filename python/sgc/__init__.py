"""Constrained decoding from grammars that are compiled ahead of time.

compiler = sgc.Compiler("HuggingFaceTB/SmolLM2-135M-Instruct")
matcher = compiler.json_schema({"type": "integer"}).matcher()
bitmask = sgc.allocate_bitmask(1, len(compiler.vocabulary))
matcher.fill_bitmask(bitmask)
"""

import importlib as _importlib
import typing as _typing

from sgc import _native
from sgc._bitmask import allocate_bitmask, apply_bitmask
from sgc._compiler import Compiler
from sgc._diff import Diff, diff
from sgc._errors import (
    ArtifactError,
    BudgetWarning,
    CompileError,
    CompileWarning,
    Error,
    ParseError,
    TokenizerError,
)
from sgc._explanation import Explanation
from sgc._native import Cache, Grammar, Matcher, Vocabulary, detect_tool_format, fill_bitmasks
from sgc._source import Options
from sgc._typed import TypedGrammar, schema_of

__version__ = _native.VERSION
__all__ = [
    "ArtifactError",
    "BudgetWarning",
    "Cache",
    "CompileError",
    "CompileWarning",
    "Compiler",
    "Diff",
    "Error",
    "Explanation",
    "Grammar",
    "Matcher",
    "Options",
    "ParseError",
    "TokenizerError",
    "TypedGrammar",
    "Vocabulary",
    "allocate_bitmask",
    "apply_bitmask",
    "detect_tool_format",
    "diff",
    "fill_bitmasks",
    "schema_of",
]

# Tracebacks and pickles then name these by their public place, which does not move.
for _class in (
    ArtifactError,
    BudgetWarning,
    CompileError,
    CompileWarning,
    Diff,
    Error,
    Explanation,
    ParseError,
    TokenizerError,
    TypedGrammar,
):
    _class.__module__ = __name__

if _typing.TYPE_CHECKING:
    from sgc import transformers as transformers
else:

    def __getattr__(name):
        """Imports `sgc.transformers`, and with it torch, only when it is first used."""
        if name == "transformers":
            return _importlib.import_module("sgc.transformers")
        raise AttributeError(f"module 'sgc' has no attribute {name!r}")
